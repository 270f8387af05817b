-- A warp reads a row of A and writes a column of B.
init("transpose.c", "transpose")
tile_by_index({"i", "j"}, {32, 32}, {l1_control = "ii", l2_control = "jj"}, {"ii", "jj", "i", "j"})
cudaize("tiles", {}, {block = {"jj", "ii"}, thread = {"j", "i"}})
