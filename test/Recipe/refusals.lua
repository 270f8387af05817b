-- A refusal is an error that pcall catches, and it leaves the nest and the script as they were.
-- RUN: gpuopt-translate --import-recipe %s -o %t.mlir
-- RUN: FileCheck %s < %t.mlir

dofile("Inputs/expect.lua")
expect_refusal("call init first", permute, {"i"})
init("Inputs/kernels.c", "product")
expect_refusal("init has been called already", init, "Inputs/kernels.c", "axpy")

local function tile_i(size, names, order)
  tile_by_index({"i"}, {size}, names, order)
end
expect_refusal("refusals.lua:11: loop 'i' cannot be tiled by 0", tile_i, 0, {l1_control = "ii"})
expect_refusal("must be a number, not 'wide'", tile_i, "wide", {l1_control = "ii"})
expect_refusal("has 1 loops but 0 sizes", tile_i, nil, {l1_control = "ii"})
expect_refusal("needs l1_control", tile_i, 4, {})
expect_refusal("did you mean 'l1_control'?", tile_i, 4, {l1_contrl = "ii"})
expect_refusal("already has a loop named 'j'", tile_i, 4, {l1_control = "j"})
expect_refusal("use a C identifier", tile_i, 4, {l1_control = "i i"})
expect_refusal("no loop 'jx' (its loops are ii, i, j, k); did you mean 'j'?",
               tile_i, 4, {l1_control = "ii"}, {"ii", "i", "jx"})
expect_refusal("listed twice", permute, {"j", "j"})
expect_refusal("there is no statement 3", permute, 3, {"j"})
expect_refusal("has no level 7", unroll, 0, 7, 2)
expect_refusal("to tile by a size, use tile_by_index", tile, 0, 1, 32)
expect_refusal("cannot be unrolled -1 times", unroll, "k", -1)
expect_refusal("not one-to-one", scale, "k", 0)
expect_refusal("not one-to-one", nonsingular, {{1, 1, 0}, {1, 1, 0}, {0, 0, 1}})
expect_refusal("does not cut loop 'i'", split, 0, 1, "L1 < 64")
expect_refusal("as an affine comparison", split, 0, 2, "i * j < 9")
expect_refusal("'size' in 'size > 3' is not an integer parameter", known, "size > 3")
expect_refusal("its iterations are independent", reduce, "i")
expect_refusal('must be "tree" or "atomic"', reduce, "k", {combine = "fast"})

expect_refusal("did you mean 'thread'?", cudaize, "k", {}, {threads = {"i"}})
expect_refusal("cannot name a kernel", cudaize, "a-b", {}, {thread = {"i"}})
expect_refusal("mapped twice", cudaize, "k", {}, {block = {"i"}, thread = {"i"}})
expect_refusal("only three block dimensions", cudaize, "k", {}, {block = {"i", "j", "k", "i"}})
expect_refusal("without side effects", cudaize, "k", {A = "1); exit(0"}, {thread = {"i"}})
expect_refusal("'N' in the size of 'A' is not a parameter", cudaize, "k", {A = "N"}, {thread = {"i"}})
expect_refusal("did you mean 'A'?", copy_to_shared, "j", "a", 1)
expect_refusal("cannot have an alignment of 0", copy_to_shared, "j", "A", 0)
expect_refusal("'C' is written", copy_to_constant, "C")
expect_refusal("'C' is written", copy_to_texture, "C")
expect_refusal("use assume_parallel()", remove_dep, 0, 0)
expect_refusal("call reduce()", coalesce_by_index, 0, "x", {"i", "j"}, "c")
expect_levels(0, "i j k")
expect_values("1", num_statements())

cudaize("product_gpu", {}, {block = {"i"}, thread = {"j"}})
expect_refusal("already in kernel 'product_gpu'", cudaize, "other", {}, {thread = {"k"}})
expect_refusal("is mapped to tx", unroll, "j", 2)
expect_refusal("only a sequential loop can be vectorized", vectorize, "tx")
expect_refusal("1 to 8 stages", pipeline, "k", 0)

-- CHECK: transform.gpuopt.raise
-- CHECK-NEXT: transform.gpuopt.map
-- CHECK-NEXT: transform.yield
