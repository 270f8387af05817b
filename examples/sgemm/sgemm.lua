-- A block computes a tile of C from slabs of A and B that stream through shared memory. A thread
-- keeps 4 x 4 squares of the tile in registers, spread so that a warp's reads do not collide.
init("sgemm.c", "sgemm")

local rows = tunable("rows", {128, 64, 256})
local columns = tunable("columns", {128, 64, 256})
local depth = tunable("depth", {16, 8, 32})
local warp_rows = tunable("warp_rows", {64, 32})
local warp_columns = tunable("warp_columns", {32, 64})

tile_by_index({"i", "j"}, {rows, columns}, {l1_control = "ii", l2_control = "jj"},
              {"ii", "jj", "i", "j"})
tile_by_index({"i", "j"}, {warp_rows, warp_columns}, {l1_control = "warp_i", l2_control = "warp_j"},
              {"ii", "jj", "warp_i", "warp_j", "i", "j"})
tile_by_index({"i", "j"}, {32, 16}, {l1_control = "square_i", l2_control = "square_j"},
              {"ii", "jj", "warp_i", "warp_j", "square_i", "square_j", "i", "j"})
tile_by_index({"i", "j"}, {4, 4}, {l1_control = "lane_i", l2_control = "lane_j"},
              {"ii", "jj", "warp_i", "warp_j", "square_i", "square_j", "lane_i", "lane_j", "i", "j"})
tile_by_index({"l"}, {depth}, {l1_control = "slab"},
              {"ii", "jj", "warp_i", "warp_j", "lane_i", "lane_j", "slab", "l", "square_i", "i",
               "square_j", "j"})
cudaize("sgemm_gpu", {}, {block = {"jj", "ii"},
                          thread = {{"lane_i", "lane_j"}, {"warp_i", "warp_j"}}})

local transposed = tunable("transposed", {1, 0}) == 1
copy_to_shared(1, "l", "A", {transposed = transposed, padding = transposed and rows + 4 or depth + 4})
copy_to_shared(1, "l", "B")
pipeline(1, "slab", tunable("stages", {3, 1, 2, 4}))
launch_bounds("sgemm_gpu", tunable("resident", {2, 1}))
unroll(1, "l", 0, {jam = false})
vectorize(2, "j")
