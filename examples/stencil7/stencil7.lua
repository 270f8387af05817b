-- A thread takes neighbouring points along x and a short column along z, so that it reads each of
-- its own points once. The other neighbours come from the cache.
init("stencil7.c", "stencil7")

local threads = tunable("threads", {64, 32, 128})
local points = tunable("points", {2, 1})
local height = tunable("height", {4, 1, 2, 8})
local depth = tunable("depth", {4, 2, 8})

-- The interior starts at 1, but wide accesses need tiles that start at even points.
tile_by_index({"k", "j", "i"}, {depth, height, threads * points},
              {l1_control = "kk", l2_control = "jj", l3_control = "ii", l3_aligned = true},
              {"kk", "jj", "ii", "j", "i", "k"})
tile_by_index({"i"}, {points}, {l1_control = "lane", l1_aligned = true},
              {"kk", "jj", "ii", "j", "lane", "k", "i"})
cudaize("stencil7_gpu", {}, {block = {"ii", "jj", "kk"}, thread = {"lane", "j"}})
vectorize("i")
unroll("k", 0, {jam = false})
