-- The schedule that the real and the complex function share. A block takes one volume and a tile
-- of vectors, and its warps share out the runs. Runs are short, so a warp lays only a few lanes
-- along one, and the others along the vectors, where they read the same function values.
return function(vectors, blocks)
  local lanes, rows, functions = 4, 8, 9
  local warps = tunable("warps", {4, 3, 6})
  local points = tunable("points", {4, 3, 2})

  tile_by_index({"i"}, {256}, {l1_control = "ib"}, {"ib", "i"})
  cudaize("clear", {}, {block = {"ib"}, thread = {"i"}})

  -- Volumes add to the same outputs, and only data says which.
  for _, loop in ipairs {"w", "n", "m"} do
    reduce(loop, {combine = "atomic"})
  end
  reduce("r")
  reduce("g")

  -- A lane takes consecutive points, so only its first read of a function waits for memory.
  tile_by_index({"n", "m", "r", "g"}, {rows * vectors, functions, warps, points},
                {l1_control = "nb", l2_control = "mb", l3_control = "rb", l4_control = "lane"},
                {"w", "nb", "mb", "r", "rb", "lane", "g", "m", "n"})
  -- A thread keeps its sums for the loops m and vector in registers.
  tile_by_index({"n", "lane"}, {rows, lanes}, {l1_control = "vector", l2_control = "turn"},
                {"w", "nb", "mb", "r", "n", "lane", "rb", "turn", "g", "m", "vector"})

  -- With the vectors as the fastest block index, a volume's values stay in the cache.
  cudaize("integrate", require("sizes"), {block = {"nb", "w"}, thread = {"lane", "n", "r"}})
  launch_bounds("integrate", blocks)
  for _, loop in ipairs {"vector", "m", "g"} do
    unroll(loop, 0)
  end
end
