-- A block reads its slabs of A and B once, into shared memory.
init("../sgemm.c", "sgemm")

tile_by_index({"i", "j"}, {32, 32}, {l1_control = "ii", l2_control = "jj"}, {"ii", "jj", "i", "j"})
tile_by_index({"l"}, {32}, {l1_control = "slab"}, {"ii", "jj", "i", "j", "slab", "l"})
cudaize("sgemm_gpu", {}, {block = {"jj", "ii"}, thread = {"j", "i"}})
copy_to_shared(1, "l", "A")
copy_to_shared(1, "l", "B")
unroll(1, "l", 0)
