-- Placeholders, and the commands that take levels, in the late dialect.
-- RUN: gpuopt-translate --import-recipe %s -o %t.mlir
-- RUN: gpuopt-opt %t.mlir --transform-interpreter | FileCheck %s

init("Inputs/kernels.c", "product")
dofile("Inputs/expect.lua")

tile(0, 1, 8, 1, "", "ii", counted)
expect_levels(0, "ii i j k")
tile(0, 3, 16, 2, "col", "jj", counted)
expect_levels(0, "ii jj i col k")
tile(0, 4, 3)
expect_levels(0, "ii jj col i _ k")
expect_values("0 15", hard_loop_bounds(0, "col"))
permute(0, {"ii", "jj", "i", "col", "k"})
expect_levels(0, "ii jj i col k _")
permute({"ii", "jj"})
normalize_index(0, "ii")
expect_levels(0, "ii _ jj i col k _")
tile_by_index(0, {}, {}, {}, {"ii", "jj", "i", "col", "k"})
expect_levels(0, "ii jj i col k _ _")
expect_refusal("level 6 of statement 0 is a placeholder", unroll, 0, 6, 0)

-- Only the loop that does not start at 0 gets a placeholder.
cudaize(0, "product_gpu", {}, {block = {"ii", "jj"}, thread = {"i", "col"}}, {})
expect_levels(0, "bx by tx _ ty k _ _")
copy_to_registers(0, "k", "C")
expect_levels(0, "bx by tx ty _ _ k _ _")
unroll(0, 5, 5)
expect_values("4", num_statements())

-- CHECK: gpuopt.loop "i" {{.*}}dim = tx
-- CHECK-NEXT: gpuopt.loop "col" {{.*}}dim = ty
-- CHECK-NEXT: gpuopt.loop "k" {{.*}}memory = registers{{.*}}unroll = 5
