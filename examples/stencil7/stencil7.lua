-- A thread takes a short column along z, so that it reads each of its own points once. The
-- neighbours in a plane come from the cache.
init("stencil7.c", "stencil7")

local width = tunable("width", {256, 64, 128, 512})
local height = tunable("height", {2, 1, 4})
local depth = tunable("depth", {4, 2, 8})

tile_by_index({"k", "j", "i"}, {depth, height, width},
              {l1_control = "kk", l2_control = "jj", l3_control = "ii"},
              {"kk", "jj", "ii", "j", "i", "k"})
cudaize("stencil7_gpu", {}, {block = {"ii", "jj", "kk"}, thread = {"i", "j"}})
unroll("k", 0)
