-- The schedule that the real and the complex function share. A block takes one volume and a tile of
-- vectors. With the volume's runs laid end to end, that is a product for the matrix units.
return function()
  local vectors = tunable("vectors", {32, 16, 64})
  local points = tunable("points", {64, 32})
  local functions = 16

  tile_by_index({"i"}, {256}, {l1_control = "ib"}, {"ib", "i"})
  cudaize("clear", {}, {block = {"ib"}, thread = {"i"}})

  -- Volumes add to the same outputs, and only data says which.
  for _, loop in ipairs {"w", "n", "m"} do
    reduce(loop, {combine = "atomic"})
  end

  collapse({"r", "g"}, "point")
  tile_by_index({"n", "m", "point"}, {vectors, functions, points},
                {l1_control = "nb", l2_control = "mb", l3_control = "slab"},
                {"w", "nb", "mb", "n", "m", "slab", "point"})
  -- With the vectors as the fastest block index, a volume's values stay in the cache.
  cudaize("integrate", require("sizes"), {block = {"nb", "w"}})
  tensorize({"n", "m", "point"})
  -- Copies of 8 bytes pass through the L1 cache, which more stages would take away.
  pipeline("slab", tunable("stages", {2, 3}))
end
