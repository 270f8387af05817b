-- A thread takes a short column along z, so that it reads each of its own points once. The other
-- neighbours come from the cache.
init("stencil7.c", "stencil7")

local width = tunable("width", {64, 32, 128})
local height = tunable("height", {4, 2, 8})
local depth = tunable("depth", {4, 8, 16})

-- The interior starts at 1, but a warp should start at the beginning of a cache line.
tile_by_index({"k", "j", "i"}, {depth, height, width},
              {l1_control = "kk", l2_control = "jj", l3_control = "ii", l3_aligned = true},
              {"kk", "jj", "ii", "j", "i", "k"})
cudaize("stencil7_gpu", {}, {block = {"ii", "jj", "kk"}, thread = {"i", "j"}})
unroll("k", 0)
