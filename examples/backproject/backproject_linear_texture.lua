-- The texture unit does the interpolation and both bounds tests in one fetch. Its weights have
-- 8 bits, so the result is less exact than the C's.
init("backproject.c", "backproject_linear")

tile_by_index({ "y", "x" }, { 16, 16 }, { l1_control = "yy", l2_control = "xx" },
  { "yy", "xx", "y", "x" })
cudaize("filtered", {}, { block = { "xx", "yy" }, thread = { "x", "y" } })
copy_to_texture("sino", { filter = "linear" })
unroll("p", 8)
