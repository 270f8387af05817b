-- A block stages its tile of the image, with the halo. A thread computes 4 x `rows` outputs, and
-- walks the window in unrolled bands, within which it reads each pixel once.
init("conv2d.c", "conv2d")

local rows = tunable("rows", {8, 4})
local warps = tunable("warps", {4, 8})
local band = tunable("band", {2, 4, 8, 16})

tile_by_index({"y", "x"}, {warps * rows, 128}, {l1_control = "yy", l2_control = "xx"},
              {"yy", "xx", "y", "x"})
tile_by_index({"y", "x"}, {rows, 4}, {l1_control = "warp", l2_control = "lane"},
              {"yy", "xx", "warp", "lane", "y", "x"})
tile_by_index({"i"}, {band}, {l1_control = "ii"},
              {"yy", "xx", "warp", "lane", "ii", "y", "i", "j", "x"})
cudaize("conv2d_gpu", {}, {block = {"xx", "yy"}, thread = {"lane", "warp"}})
copy_to_shared(1, "ii", "image", {padding = 4})
if tunable("constant", {1, 0}) == 1 then copy_to_constant("weights") else copy_to_shared(1, "ii", "weights") end
for _, loop in ipairs {"x", "j", "i", "y"} do
  unroll(1, loop, 0, {jam = false})
end
vectorize(2, "x")
