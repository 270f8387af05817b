-- A block sums all projections into a 64 x 64 tile of the slice, which it keeps in registers.
init("backproject.c", "backproject_nearest")

local rows = tunable("rows", {8, 16})

tile_by_index({"y", "x"}, {64, 64}, {l1_control = "yb", l2_control = "xb"},
              {"yb", "xb", "y", "x", "p"})
tile_by_index({"y", "x"}, {rows, 16}, {l1_control = "yr", l2_control = "xr"},
              {"yb", "xb", "y", "x", "p", "yr", "xr"})
cudaize("backproject_nearest", {}, {block = {"xb", "yb"}, thread = {"x", "y"}})
