-- The recorded script gives the same device code as the recipe.
-- RUN: rm -rf %t && gpuopt build %s --target gfx90a -o %t
-- RUN: gpuopt-translate --import-recipe %s -o %t/script.mlir
-- RUN: gpuopt-opt %t/script.mlir --transform-interpreter --gpuopt-lower=target=gfx90a -o %t/kernel.mlir
-- RUN: gpuopt-translate %t/kernel.mlir --to-hsaco -o %t/replayed
-- RUN: cmp %t/replayed %t/*.hsaco

init("Inputs/kernels.c", "axpy")
assert(not pcall(tile_by_index, {"i"}, {8}, {l1_control = "ii"}, {"ii", "missing"}))
known("n > 0")
tile_by_index({"i"}, {64}, {l1_control = "ii"}, {"ii", "i"})
tile_by_index({"i"}, {32}, {l1_control = "turn"}, {"ii", "i", "turn"})
cudaize("axpy_gpu", {x = "n"}, {block = {"ii"}, thread = {"i"}})
copy_to_shared("tx", "x")
unroll_to_depth(1)
