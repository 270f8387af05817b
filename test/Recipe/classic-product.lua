-- The matrix product in CUDA-CHiLL's early dialect, with its level numbers and copy statements.
-- RUN: gpuopt-translate --import-recipe %s -o %t.mlir 2>&1 | FileCheck %s --check-prefix=OUT
-- RUN: gpuopt-opt %t.mlir --transform-interpreter | FileCheck %s

-- OUT: classic-product.lua:[[#@LINE+1]]: remark: there is no 'Inputs/kernels.cu', so 'Inputs/kernels.c' is read
init("Inputs/kernels.cu", "product", 0)
dofile("cudaize.lua")
dofile("Inputs/expect.lua")
TI = 32

tile_by_index({"i", "j"}, {TI, TI / 2}, {l1_control = "ii", l2_control = "jj"}, {"ii", "jj", "i", "j"})CU=1
tile_by_index({"k"}, {16}, {l1_control = "kk"}, {"ii", "jj", "kk", "i", "j", "k"}, strided)
tile_by_index({"i"}, {8}, {l1_control = "tt", l1_tile = "t"}, {"ii", "jj", "kk", "t", "tt", "j", "k"})
expect_levels(unset, "ii jj kk t tt _ _ j k")
expect_values("0 7", hard_loop_bounds(0, 4))
expect_values("0 3", hard_loop_bounds(0, 5))
expect_values("-1 -1", hard_loop_bounds(0, 9))
expect_refusal("has a step of 16", hard_loop_bounds, 0, 3)
expect_refusal("is a placeholder", hard_loop_bounds, 0, 6)
assert(#thread_indices() == 0)

cudaize("product_gpu", {A = 64 * 48, unknown = 1}, {block = {"ii", "jj"}, thread = {"t", "tt"}})
expect_levels(0, "bx by kk tx ty _ _ j k")
expect_values("2 6", block_dims())
expect_values("8 4 1", thread_dims())
expect_values("bx, by tx, ty", list_to_string(block_indices()), list_to_string(thread_indices()))
expect_values("4 4 -1", find_cur_level(0, "tx"), find_cur_level("t"), chk_cur_level(0, "z"))

copy_to_shared("tx", "B", -16)
copy_to_registers("kk", "C")
expect_values("4", num_statements())
expect_levels(0, "bx by kk tx ty _ _ _ j k")
expect_levels(1, "bx by kk ty tx")
-- OUT: classic-product.lua:[[#@LINE+1]]: remark: unroll has no effect on statement 1, the copy-in of 'B'
unroll(1, 5, 0)
unroll_to_depth(2)
expect_levels(0, "bx by kk tx ty _ _ _ _ _")

-- CHECK: gpuopt.size = #gpuopt.size<elements = "3072"
-- CHECK: gpuopt.loop "ii" {{.*}}kernel = "product_gpu", dim = bx
-- CHECK-NEXT: gpuopt.loop "jj" {{.*}}dim = by
-- CHECK-NEXT: gpuopt.loop "kk" {{.*}}array = "C", memory = registers
-- CHECK-NEXT: gpuopt.loop "t" {{.*}}dim = tx{{.*}}array = "B", memory = shared, transposed = true, padding = -16
-- CHECK-NEXT: gpuopt.loop "tt" {{.*}}dim = ty
-- CHECK-NEXT: gpuopt.loop "j" attributes {unroll = 0 : i64}
-- CHECK-NEXT: gpuopt.loop "k" attributes {unroll = 0 : i64}
