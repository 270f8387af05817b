-- Rows of 33 spread the column over all banks.
init("transpose.c", "transpose")
tile_by_index({"i", "j"}, {32, 32}, {l1_control = "ii", l2_control = "jj"}, {"ii", "jj", "i", "j"})
cudaize("tiles", {}, {block = {"jj", "ii"}, thread = {"j", "i"}})
copy_to_shared("tx", "B", {padding = -32})
