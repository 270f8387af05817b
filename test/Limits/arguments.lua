-- Puts each odd value in each place of a valid call of each command. The command may take it, or
-- refuse it in the recipe's terms; an error from inside the library is a fault.
--
-- Each call gets a run of its own, so that what it accepts does not pile up in the nest.
--
-- RUN: seq 71 | xargs -I N gpuopt-translate --import-recipe %s --set call=N -o %t > %t.log 2>&1
-- RUN: FileCheck %s --implicit-check-not=FAULT < %t.log
-- CHECK-COUNT-69: {{^[1-9][0-9]*}} calls refused

init("Inputs/product.c", "product")

local cycle = {}
cycle[1] = cycle
local ODD = table.pack(
  nil, true, false, print, coroutine.create(print), {}, { {} }, { x = 1 }, cycle, { [1 << 40] = 1 },
  "", "%", "a\0b", "i); abort(", ("x"):rep(100000),
  0 / 0, 1 / 0, -1 / 0, 1e300, math.maxinteger, math.mininteger, 1 << 48, 1 << 32, -(1 << 31),
  -1, 0, 0.5
)

local CALLS = {
  { "init", "Inputs/product.c", "product", 0 },
  { "tunable", "T", { 1, 2 } },
  { "constraint", true, "reason" },
  { "accesses", 0 },
  { "cur_indices", 0 },
  { "find_cur_level", 0, "i" },
  { "chk_cur_level", 0, "i" },
  { "is_in_indices", 0, "i" },
  { "hard_loop_bounds", 0, "j" },
  { "trip_count", 0, "j" },
  { "list_to_string", { "a", "b" } },
  { "print_code", 0 },
  { "add_sync", 0, "i" },
  { "known", "n", 64 },
  { "known", { "n > 0" } },
  { "specialize", { n = 64 } },
  { "fast_math", true },
  { "reduce", 0, "j", { combine = "tree" } },
  { "assume_parallel", 0, "i" },
  { "copy_to_texture", "A", { filter = "linear" } },
  { "copy_to_constant", 0, "x" },
  { "copy_to_constant_no_tile", "x" },
  { "copy_to_shared", 0, "j", "x", { transposed = true, padding = 1, window = 8 } },
  { "copy_to_shared", 0, "j", "x", { swizzle = 4 } },
  { "copy_to_shared", 0, "j", "x", { pack = "both" } },
  { "privatize", 0, "i", "y" },
  { "snapshot", 0, "i", "y" },
  { "extract", 0, "i", "y" },
  { "recompute", 0, "i", "y" },
  { "block_pivots", 0, "i", 4, { lag = 2 } },
  { "scan", 0, "j" },
  { "keep_last_store", 0, "j", "y" },
  { "arbitrate", 0, "j" },
  { "share_long_rows", 0, "i", 4, "n >= 16" },
  { "version", 0, "i", "n <= 16" },
  { "tensorize", 0, { "i", { "j" }, "j" }, { precision = "tf32", warps = 4 } },
  { "time_tile", 0, "i", 2, { 128 }, { kernel = "tiles", patch = { 1 } } },
  { "stream", 0, "i", { 0, 128 } },
  { "slide", 0, "i", { 128 }, { patch = { 4 } } },
  { "wavefront", 0, "i", { 16, 16 } },
  { "line_sweep", 0, "i", { 16, 64 } },
  { "estimate", { n = 64 } },
  { "copy_to_registers", 0, "j", "y" },
  { "datacopy", 0, 2, "x", { "t" }, false, 0, 1, -16, true },
  { "datacopy_privatized", 0, "j", "y", { "i" }, false, -1, 1, 1, false },
  { "collapse", 0, { "i", "j" }, "i" },
  { "nonsingular", 0, { { 1, 0, 0 }, { 0, 1, 0 } } },
  { "skew", { 0 }, "j", { 0, 1 } },
  { "shift", { 0 }, "j", 1 },
  { "shift_to", 0, "j", 0 },
  { "scale", { 1 }, "i", 1 },
  { "reverse", { 1 }, "i" },
  { "normalize_index", 0, "j" },
  { "split", 0, "j", "j < 40" },
  { "peel", 0, "j", 1 },
  { "distribute", { 0 }, "j" },
  { "fuse", { 0, 1 }, "i" },
  { "permute", 0, { "i", "j" } },
  { "rename_index", 0, "j", "j" },
  { "tile", 0, 2, 2 },
  { "tile", 0, "j", 8, 2, "j", "jj", counted },
  { "tile_by_index", 0, { "i" }, { 32 }, { l1_control = "ii", l1_tile = "i", l1_aligned = true },
    { "ii", "i" }, counted },
  { "unroll", 0, "j", 2, { jam = false } },
  { "unroll_extra", 0, "j", 2 },
  { "unroll_to_depth", 1 },
  { "vectorize", 0, "j" },
  { "pipeline", 0, "j", 2 },
  { "cudaize", 0, "kernel", { x = 64 }, { block = { { "i" } }, thread = { "j" } }, {} },
  { "launch_bounds", "kernel", 1 },
  { "guard_tiles", "kernel" },
  { "auto_schedule", { reassociate = true, sizes = { x = 64 }, precision = "tf32", versions = 0 } },
}

local INTERNAL = { "attempt to", "bad argument", "stack overflow", "' op ", "the command failed",
  "could not be analysed", "no integer representation", "invalid ", "%[gpuopt%]", "table index" }

local refused = 0

local function try(call, where, value)
  local ok, problem = pcall(_G[call[1]], table.unpack(call, 2, call.n))
  refused = refused + (ok and 0 or 1)
  for _, sign in ipairs(ok and {} or INTERNAL) do
    if problem:find(sign) or #problem > 1000 or not problem:find("arguments.lua:%d+: ") then
      print("FAULT", where, tostring(value):sub(1, 20), problem:sub(1, 200))
      break
    end
  end
end

local function sweep(call, holder, key, where)
  local valid = holder[key]
  for at = 1, ODD.n do
    holder[key] = ODD[at]
    try(call, where, ODD[at])
  end
  holder[key] = valid
  local keys = {}
  for inner in pairs(type(valid) == "table" and valid or {}) do
    keys[#keys + 1] = inner
  end
  table.sort(keys)
  for _, inner in ipairs(keys) do
    sweep(call, valid, inner, where .. "." .. inner)
  end
end

assert(#CALLS == 71, "the RUN line counts the calls")
local call = CALLS[tunable("call", { 1 })]
call.n = #call
if call[2] == "kernel" then
  cudaize("kernel", {}, { block = { "i" } })
end
for at = 2, call.n do
  sweep(call, call, at, call[1] .. " " .. at - 1)
end
print(refused .. " calls refused")
