-- The fastest index stays and is short, so each thread takes several rows of B.
init("transpose.c", "transpose_4d_narrow")

require("transpose").schedule({
  extents = { i = 60, j = 440, k = 480, l = 8 },
  threads = tunable("threads", { 1024, 512, 256 }),
  vector = tunable("vector", { 1, 2 }),
  rows = tunable("rows", { 2, 1, 4 }),
})
