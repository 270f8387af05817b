init("backproject.c", "backproject_linear")

local rows = tunable("rows", {8, 16})
local chunk = tunable("chunk", {32, 16})
local blocks = tunable("blocks", {4, 8})

-- A block of 16 x `rows` threads sums all projections into a 64 x 64 tile of the slice, which it
-- keeps in registers.
tile_by_index({"y", "x"}, {64, 64}, {l1_control = "yb", l2_control = "xb"},
              {"yb", "xb", "y", "x", "p"})
tile_by_index({"y", "x"}, {rows, 16}, {l1_control = "yr", l2_control = "xr"},
              {"yb", "xb", "y", "x", "p", "yr", "xr"})
tile_by_index({"p"}, {chunk}, {l1_control = "pb"}, {"yb", "xb", "y", "x", "pb", "p", "yr", "xr"})
cudaize("backproject_linear", {}, {block = {"xb", "yb"}, thread = {"x", "y"}})

-- The tile sees at most 63 * sqrt(2) + 2 bins of a projection. Other geometries only run slower.
copy_to_shared("p", "sino", {window = 96})
unroll("p", 2, {jam = false})

-- This lets the window hold each line as a slope and an intercept. Without it, the
-- subscript is rounded exactly as in the C, for a sixth more time.
fast_math()

-- Left to itself, the assembler saves registers at the cost of overlapping fewer reads.
launch_bounds("backproject_linear", blocks)
