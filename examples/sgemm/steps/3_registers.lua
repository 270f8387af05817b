-- A thread keeps 4 x 4 elements of C in registers, so each value that it reads serves four.
init("../sgemm.c", "sgemm")

tile_by_index({"i", "j"}, {64, 64}, {l1_control = "ii", l2_control = "jj"}, {"ii", "jj", "i", "j"})
tile_by_index({"i", "j"}, {4, 4}, {l1_control = "row", l2_control = "column"},
              {"ii", "jj", "row", "column", "i", "j"})
tile_by_index({"l"}, {16}, {l1_control = "slab"},
              {"ii", "jj", "row", "column", "slab", "l", "i", "j"})
cudaize("sgemm_gpu", {}, {block = {"jj", "ii"}, thread = {"column", "row"}})
copy_to_shared(1, "l", "A", {transposed = true, padding = 68})
copy_to_shared(1, "l", "B")
unroll(1, "l", 0, {jam = false})
vectorize(2, "j")
