-- A block reduces one row, reading 16 bytes a thread.
init("gemv.c", "gemv")

local threads = tunable("threads", {512, 128, 256, 1024})

reduce("j")
tile_by_index({"j"}, {threads * 4}, {l1_control = "round"}, {"i", "round", "j"})
tile_by_index({"j"}, {4}, {l1_control = "quad"}, {"i", "round", "quad", "j"})
permute({"i", "quad", "round", "j"})
cudaize(1, "gemv_gpu", {}, {block = {"i"}, thread = {"quad"}})
vectorize(1, "j")
unroll(1, "round", tunable("unroll", {4, 2, 8}), {jam = false})
