init("kernels.c", "flip")
tile_by_index({"i", "j"}, {16, 16}, {l1_control = "ii", l2_control = "jj"}, {"ii", "jj", "i", "j"})
cudaize("flip_gpu", {}, {block = {"jj", "ii"}, thread = {"i", "j"}})
copy_to_shared("tx", "a")
