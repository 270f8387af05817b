-- A few lanes share each row, and add up their sums by shuffles.
init("spmv.c", "spmv")

local lanes = tunable("lanes", {8, 16})
local turns = tunable("turns", {7, 6, 4, 3})
local groups = tunable("groups", {64, 32, 16})
local rows = tunable("rows", {4, 2, 8})

reduce("p")

-- A group of lanes takes consecutive rows, so it finds their limits in the cache. So does a block,
-- with the part of x that a banded matrix needs.
tile_by_index({"i", "p"}, {groups * rows, lanes * turns},
              {l1_control = "block", l2_control = "chunk"}, {"block", "i", "chunk", "p"})
tile_by_index({"i", "p"}, {rows, lanes}, {l1_control = "group", l2_control = "turn"},
              {"block", "group", "i", "p", "chunk", "turn"})
cudaize("spmv", {}, {block = {"block"}, thread = {"p", "group"}})

-- A lane has the loads of all its turns in flight at once.
unroll("turn", 0)
