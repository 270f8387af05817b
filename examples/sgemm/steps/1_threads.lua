-- One thread for each element of C.
init("../sgemm.c", "sgemm")

tile_by_index({"i", "j"}, {8, 32}, {l1_control = "ii", l2_control = "jj"}, {"ii", "jj", "i", "j"})
cudaize("sgemm_gpu", {}, {block = {"jj", "ii"}, thread = {"j", "i"}})
