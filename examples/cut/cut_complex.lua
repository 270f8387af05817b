-- One loop over all of dst keeps every thread busy, whatever the box's shape.
init("cut.c", "cut_complex")
local threads = tunable("threads", { 512, 256, 1024 })

collapse({ "b", "i", "j", "k" }, "e")
tile_by_index({ "e" }, { threads }, { l1_control = "block" }, { "block", "e" })
cudaize("cut_complex", {}, { block = { "block" }, thread = { "e" } })
