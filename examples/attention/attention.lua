-- Attention without a matrix of scores. A block takes 128 queries, and passes over the keys twice,
-- in tiles: first for the greatest score of each query, and then for the weights and their product
-- with V. The second pass computes the scores again, and they never leave the registers.
init("attention.c", "attention")
known("d <= 128")
fast_math()

local queries, keys = 128, 128
local scores, greatest, weights, output = 2, 3, 5, 7

local clear, scores_again, scale = recompute(weights, "j", "score")
fuse({ clear, scores_again, scale, weights }, "j")
reduce(greatest, "j")
reduce(weights, "j")

tile_by_index(scores, { "i", "j" }, { queries, keys }, { l1_control = "ii", l2_control = "jj" },
              { "h", "ii", "i", "jj", "j" })
tile_by_index(weights, { "j" }, { keys }, { l1_control = "jj" }, { "h", "ii", "i", "jj", "j" })
rename_index(output, "c", "column")
tile_by_index(output, { "j" }, { keys }, { l1_control = "jj", l1_tile = "key" },
              { "h", "ii", "i", "jj", "column", "key" })
fuse({ weights, output }, "jj")

cudaize(scores, "attention", {}, { block = { "ii", "h" } })
tensorize(scores, { "i", "j", "c" })
tensorize(scores_again, { "i", "j", "c" })
tensorize(output, { "i", "column", "key" }, { precision = "f16" })
