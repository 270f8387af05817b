-- Statements beside an inner loop are distributed no further than they must be, and later
-- commands reach all copies of a loop.
-- RUN: gpuopt-translate --import-recipe %s -o %t.mlir | FileCheck %s
-- RUN: gpuopt check %s --arg m=19 --arg n=21 --arg depth=6

init("Inputs/kernels.c", "accumulate")
dofile("Inputs/expect.lua")
tile_by_index({"i", "j", "k"}, {8, 16, 4}, {l1_control = "ii", l2_control = "jj", l3_control = "kk"},
              {"ii", "jj", "kk", "i", "j", "k"})
normalize_index("k")
print_code()
-- CHECK:      for (ii = 0;
-- CHECK-NEXT:   for (jj = 0;
-- CHECK-NEXT:     for (i = 8 * ii; i < min(8 * ii + 8, m); i++) {
-- CHECK-NEXT:       for (j = 16 * jj; j < min(16 * jj + 16, n); j++) {
-- CHECK-NEXT:         sum = 0; // statement 0
-- CHECK:          for (kk = 0;
-- CHECK:                for (k = 0; k < min(4, depth - 4 * kk); k++) {
-- CHECK-NEXT:             sum += A[i][4 * kk + k] * B[4 * kk + k][j]; // statement 1
-- CHECK:          for (i = 8 * ii;
-- CHECK:              C[i][j] = sum; // statement 2

tile_by_index({"i", "j"}, {2, 4}, {l1_control = "ti", l2_control = "tj"},
              {"ii", "jj", "kk", "ti", "tj", "k", "i", "j"})
expect_levels(0, "ii jj ti tj i j")
expect_levels(1, "ii jj kk ti tj k i j _")
expect_levels(2, "ii jj ti tj i j")
tile_by_index(2, {"i"}, {2}, {l1_control = "ti"}, {"ii", "jj", "ti", "tj", "i", "j"})
cudaize("product_gpu", {}, {block = {"jj", "ii"}, thread = {"tj", "ti"}})
copy_to_shared("ty", "A")
unroll("i", 0)
expect_levels(2, "by bx ty tx _ j")
print_code()
-- CHECK: kernel product_gpu {
-- CHECK: shared f32 A
-- CHECK: copy A to shared memory;
-- CHECK: barrier();
-- CHECK: // statement 1
