---@meta transpose
-- Written by scripts/annotations from the manual.

---@class (exact) gpuopt.Transposition
---@field extents? table<string, number> the expected extents, by loop name. Default: the C's constants; otherwise the rank-th root of 2^24
---@field statement? number the statement's number. Default: the first that fits
---@field kernel? string the kernel's name. Default: `"transpose"`
---@field threads? number threads in a block. Default: 256
---@field vector? number neighbouring elements that a thread moves. Default: up to 16 bytes' worth, dividing the expected length of B's rows
---@field rows? number for `"short"`: values of A's next loop that a thread takes. Default: a cache line's worth, from 2 to 8
---@field tile? number[] for `"moved"`: `{along A's rows, along B's rows}`. Default: 16 KiB, shaped to the extents

local transpose = {}

---`recipes/transpose.lua` is built in, and schedules any tensor transposition of rank 2 to 8, such
---as `B = alpha * permute(A) + beta * B`. The subscripts may be declared or flat, and the elements
---real or complex.
---@param options? gpuopt.Transposition
---@return "long"|"short"|"moved"
function transpose.schedule(options) end

return transpose
