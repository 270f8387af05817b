init("lookup.c", "lookup")
cudaize("k", {}, { block = {}, thread = { "y" } })
copy_to_texture("table")
