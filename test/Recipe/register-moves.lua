-- copy_to_registers renumbers the levels as CUDA-CHiLL does, but leaves the loops where they are.
-- RUN: gpuopt-translate --import-recipe %s -o %t.mlir
-- RUN: gpuopt-opt %t.mlir --transform-interpreter | FileCheck %s

init("Inputs/kernels.c", "product")
dofile("Inputs/expect.lua")
tile_by_index({"i", "j", "k"}, {8, 8, 8}, {l1_control = "ii", l2_control = "jj", l3_control = "kk"},
              {"ii", "jj", "kk", "i", "j", "k"})
cudaize("product_gpu", {}, {block = {"ii", "jj"}, thread = {"i", "j"}})
expect_levels(0, "bx by kk tx _ ty _ k")
copy_to_registers("kk", "C")
expect_levels(0, "bx by kk k tx ty _ _ _ _ _")
unroll(0, 4, 0)

-- CHECK: gpuopt.loop "kk"
-- CHECK-NEXT: gpuopt.loop "i"
-- CHECK-NEXT: gpuopt.loop "j"
-- CHECK-NEXT: gpuopt.loop "k" attributes {unroll = 0 : i64}
