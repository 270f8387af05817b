-- nbody.lua with the hardware's reciprocal square root.
init("nbody.c", "nbody")
fast_math()

local own = tunable("own", {4, 1, 2})
local warps = tunable("warps", {4, 8, 16})
local slice = tunable("slice", {128, 64})

reduce("j")
tile_by_index({"i"}, {32 * own}, {l1_control = "ii"}, {"ii", "i"})
tile_by_index({"i"}, {32}, {l1_control = "body"}, {"ii", "i", "body"})
tile_by_index({"j"}, {warps * slice}, {l1_control = "jj"}, {"ii", "i", "jj", "j", "body"})
tile_by_index({"j"}, {slice}, {l1_control = "warp"}, {"ii", "i", "jj", "warp", "j", "body"})
cudaize(1, "nbody_gpu", {}, {block = {"ii"}, thread = {"i", "warp"}})
copy_to_shared(1, "j", "bodies")
pipeline(1, "jj", tunable("stages", {1, 2}))
launch_bounds("nbody_gpu", tunable("resident", {4, 1, 2}))
unroll(1, "j", tunable("unroll", {16, 4, 8}), {jam = false})
