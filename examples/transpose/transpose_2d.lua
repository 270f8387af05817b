-- The fastest index moves, so tiles go through shared memory.
init("transpose.c", "transpose_2d")

require("transpose").schedule({
  tile = { tunable("height", { 32, 64, 128 }), tunable("width", { 64, 32, 128 }) },
  threads = tunable("threads", { 1024, 512, 256 }),
})
