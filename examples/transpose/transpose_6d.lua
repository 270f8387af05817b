-- Three short loops on each side are collapsed, and the result is tiled like a matrix.
init("transpose.c", "transpose_6d")

require("transpose").schedule({
  extents = { a = 21, b = 24, c = 20, d = 22, e = 23, f = 18 },
  tile = { tunable("height", { 64, 128, 32 }), tunable("width", { 64, 32, 128 }) },
  threads = tunable("threads", { 512, 256, 1024 }),
})
