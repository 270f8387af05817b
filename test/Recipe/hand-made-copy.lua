-- A copy that a recipe parallelizes by hand keeps its numbers and names, and computes the same.
-- RUN: gpuopt check %s 2>&1 | FileCheck %s

init("Inputs/kernels.c", "product")
dofile("Inputs/expect.lua")
tile_by_index({"i", "k"}, {16, 16}, {l1_control = "ii", l2_control = "kk"}, {"ii", "j", "kk", "i", "k"})
cudaize("product_gpu", {}, {block = {"ii", "j"}, thread = {"i"}})
datacopy(0, 4, "B", {"t1"}, false, 0, 1, -16, true)
expect_levels(1, "bx by kk t1")
-- CHECK: hand-made-copy.lua:[[#@LINE+1]]: remark: tile has no effect on statement 1
tile(1, 4, 16, 4, "lane", "turn", counted)
rename_index(1, "lane", "tx")
expect_levels(1, "bx by kk turn tx")
-- CHECK: hand-made-copy.lua:[[#@LINE+1]]: remark: add_sync has no effect
add_sync(1, "tx")
expect_refusal("is outside loop 'k'", datacopy_privatized, 0, "k", "C", {"tx"})
datacopy_privatized(0, "kk", "C", {"tx"})
expect_values("4", num_statement())
-- CHECK: matches the C
