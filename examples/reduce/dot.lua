-- A block takes one span of the input, in rounds of 16 bytes a thread.
init("reduce.c", "dot")

local threads = tunable("threads", {512, 256, 1024})
local rounds = tunable("rounds", {16, 4, 8, 32, 64})

reduce("i")
tile_by_index({"i"}, {rounds * threads * 4}, {l1_control = "span"}, {"span", "i"})
tile_by_index({"i"}, {threads * 4}, {l1_control = "round"}, {"span", "round", "i"})
tile_by_index({"i"}, {4}, {l1_control = "quad"}, {"span", "round", "quad", "i"})
permute({"span", "quad", "round", "i"})
cudaize("dot_gpu", {}, {block = {"span"}, thread = {"quad"}})
vectorize("i")
unroll("round", tunable("unroll", {4, 2, 8}), {jam = false})
