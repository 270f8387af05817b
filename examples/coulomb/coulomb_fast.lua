-- coulomb.lua with the hardware's reciprocal square root; the points of a row share dy^2 + dz^2.
init("coulomb.c", "coulomb")
fast_math()

local rows = tunable("rows", {16, 4, 8})

tile_by_index({"j", "i"}, {rows, 128}, {l1_control = "jj", l2_control = "ii"},
              {"k", "jj", "ii", "j", "i"})
tile_by_index({"i"}, {32}, {l1_control = "point"}, {"k", "jj", "ii", "j", "i", "point"})
tile_by_index({"a"}, {4 * 512}, {l1_control = "aa"}, {"k", "jj", "ii", "j", "i", "aa", "a", "point"})
cudaize("coulomb_gpu", {}, {block = {"ii", "jj", "k"}, thread = {"i", "j"}})
copy_to_shared(1, "a", "atoms")
unroll(1, "a", tunable("unroll", {4, 2, 8, 16}), {jam = false})
