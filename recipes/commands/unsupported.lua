-- The CUDA-CHiLL commands that gpuopt does in another way.

local args = require("core.args")

local SPARSE_SUM = 'tile the loop over the nonzeros, call reduce() on it, and map it to threads'

local instead = {
  coalesce_by_index = "keep the loops over rows and nonzeros: " .. SPARSE_SUM,
  reduce_by_index = "call reduce() on the loop and map it to threads; no routine is needed",
  remove_dep = "use assume_parallel() for indirect subscripts, or reduce() for a reduction",
  scalar_expand_by_index = "scalars are expanded where that is needed; for a sum, use reduce()",
  setup_for_segreduce = SPARSE_SUM,
  split_with_alignment_by_index = "use tile_by_index, whose last tile may be partial, or split()",
}

local commands = {}

for name, advice in pairs(instead) do
  commands[name] = function()
    args.fail("%s is not supported; %s", name, advice)
  end
end

return commands
