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

-- The compiler's statements have whatever loops a recipe expects of them.
-- CHECK: hand-made-copy.lua:[[#@LINE+1]]: remark: unroll has no effect on statement 2
unroll(2, 6, 0)
rename_index(3, "tmp1", "row")
assert(is_in_indices(3, "row"))

expect_refusal("must be from -1 to 1, not 2", datacopy, 0, "k", "A", {"t1"}, false, 2)
-- CHECK: hand-made-copy.lua:[[#@LINE+4]]: remark: datacopy_privatized: extra_read has no effect
-- CHECK: hand-made-copy.lua:[[#@LINE+3]]: remark: datacopy_privatized: the stride has no effect
-- CHECK: hand-made-copy.lua:[[#@LINE+2]]: remark: datacopy_privatized: the layout has no effect
-- CHECK: hand-made-copy.lua:[[#@LINE+1]]: remark: the copy of 'A' covers all of loop 'k'
datacopy_privatized(0, "k", "A", {"k"}, true, 0, 2)
-- CHECK: hand-made-copy.lua:[[#@LINE+1]]: remark: unroll_extra: the last level has no effect
unroll_extra(0, "k", 4, 2)
-- CHECK: hand-made-copy.lua:[[#@LINE+1]]: warning: normalize_index takes no argument 2
normalize_index("kk", 1)
-- CHECK: matches the C
