-- One loop over all of dst keeps every thread busy and the stores wide, whatever the box's shape.
init("cut.c", "cut_real")
local threads = tunable("threads", { 512, 256, 1024 })

collapse({ "b", "i", "j", "k" }, "e")
tile_by_index({ "e" }, { 2 * threads }, { l1_control = "block" }, { "block", "e" })
tile_by_index({ "e" }, { 2 }, { l1_control = "thread" }, { "block", "thread", "e" })
cudaize("cut_real", {}, { block = { "block" }, thread = { "thread" } })
vectorize("e")
