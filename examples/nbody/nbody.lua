-- A lane owns a few bodies. That alone would not fill the GPU, so the warps of a block share out
-- the other bodies, which stream through shared memory, and add up their results at the end.
init("nbody.c", "nbody")

local own = tunable("own", {4, 2})
local warps = tunable("warps", {16, 4, 8})
local slice = tunable("slice", {64, 128})

reduce("j")
tile_by_index({"i"}, {32 * own}, {l1_control = "ii"}, {"ii", "i"})
tile_by_index({"i"}, {32}, {l1_control = "body"}, {"ii", "i", "body"})
tile_by_index({"j"}, {warps * slice}, {l1_control = "jj"}, {"ii", "i", "jj", "j", "body"})
tile_by_index({"j"}, {slice}, {l1_control = "warp"}, {"ii", "i", "jj", "warp", "j", "body"})
cudaize(1, "nbody_gpu", {}, {block = {"ii"}, thread = {"i", "warp"}})
copy_to_shared(1, "j", "bodies")
pipeline(1, "jj", tunable("stages", {1, 2}))
launch_bounds("nbody_gpu", tunable("resident", {2, 1, 4}))
unroll(1, "j", tunable("unroll", {16, 4, 8}), {jam = false})
