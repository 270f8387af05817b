init("kernels.c", "march")
for s = 0, 3 do
  tile_by_index(s, {"i"}, {32}, {l1_control = "ii"}, {"t", "ii", "i"})
  cudaize(s, "march_" .. s, {}, {block = {"ii"}, thread = {"i"}})
end
