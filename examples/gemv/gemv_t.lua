-- A thread takes four columns of a band of rows, and a second kernel adds up the bands.
init("gemv.c", "gemv_t")

local threads = tunable("threads", {128, 256, 512, 1024})
local rows = tunable("rows", {256, 128, 512})

tile_by_index(0, {"j"}, {256}, {l1_control = "jj"}, {"jj", "j"})
cudaize(0, "gemv_t_zero", {}, {block = {"jj"}, thread = {"j"}})

reduce(1, "i")
tile_by_index(1, {"i", "j"}, {rows, threads * 4}, {l1_control = "band", l2_control = "jj"},
              {"band", "jj", "j", "i"})
tile_by_index(1, {"j"}, {4}, {l1_control = "quad"}, {"band", "jj", "quad", "i", "j"})
cudaize(1, "gemv_t_gpu", {}, {block = {"jj", "band"}, thread = {"quad"}})
launch_bounds("gemv_t_gpu", tunable("resident", {4, 8, 1}))
vectorize(1, "j")
unroll(1, "i", tunable("unroll", {16, 4, 8}), {jam = false})
