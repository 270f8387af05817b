-- The fastest index stays and is long, so threads just walk through B.
init("transpose.c", "transpose_4d_wide")

require("transpose").schedule({
  extents = { i = 120, j = 112, k = 120, l = 64 },
  threads = tunable("threads", { 256, 512, 1024 }),
  vector = tunable("vector", { 1, 2 }),
})
