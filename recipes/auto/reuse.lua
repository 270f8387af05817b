-- Schemes that keep operands in shared memory and results in registers. One that does not suit a
-- kernel returns false.

local chip = require("auto.chip")
local graph = require("auto.graph")
local kernel = require("auto.kernel")
local lists = require("auto.lists")
local script = require("auto.script")

local times = script.times
local reuse = {}

-- A statement that costs more is limited by arithmetic, and too large to repeat so often.
local LIGHT = 40
local LEAST_TAPS, MOST_TAPS, MOST_UNROLLED_TAPS = 26, 1024, 64

local function distinct(accesses)
  local seen = {}
  return lists.filter(accesses, function(access)
    local key = access.array .. " " .. access.subscripts
    local is_new = not seen[key]
    seen[key] = true
    return is_new
  end)
end

local function has_fixed_inner_loops(k)
  return k.is_chain
    and #k.inner > 0
    and k.main.cost <= LIGHT
    and lists.all(k.inner, graph.is_plain)
end

-- The reads that vary with `sum`, if each is the same along x or along y and both kinds occur.
local function find_operands(k, x, y, sum)
  local operands, sides = {}, {}
  for _, access in ipairs(distinct(graph.accesses(sum.statements))) do
    if graph.varies(access, sum) then
      local along_x, along_y = graph.varies(access, x), graph.varies(access, y)
      if (along_x and along_y) or access.indirect or k:is_written(access.array) then
        return nil
      end
      local side = along_x and x or along_y and y
      operands[#operands + 1], sides[side] = { access = access, side = side }, true
    end
  end
  return sides[x] and sides[y] and operands
end

-- x runs along the result's rows.
local function find_product(k)
  local sum = table.remove(lists.filter(k.inner, graph.is_long))
  local results = lists.filter(graph.accesses(k.statements), function(access)
    return access.writes
  end)
  local x = lists.cheapest(k.wide, function(loop)
    return kernel.stride_cost(results, loop)
  end)
  for at = sum and graph.is_long(x) and #k.wide or 0, 1, -1 do
    local operands = k.wide[at] ~= x and find_operands(k, x, k.wide[at], sum)
    if operands then
      return x, k.wide[at], sum, operands
    end
  end
end

-- The deepest slab of which `stages` copies fit in shared memory.
local function slab_depth(k, sum, operands, edge, stages)
  local bytes = 0
  for _, operand in ipairs(operands) do
    local size = operand.access.bytes * (operand.side and edge + k.vector or 1)
    for _, loop in ipairs(k.inner) do
      size = size
        * (loop.level > sum.level and graph.varies(operand.access, loop) and loop.trips or 1)
    end
    bytes = bytes + size
  end
  return lists.find({ 16, 8, 4 }, function(depth)
    return depth * bytes * stages <= chip.SHARED_BYTES
  end)
end

-- A thread reads neighbouring rows or columns of an operand at once, so those become contiguous.
local function stage_operands(k, sum, operands, extents)
  local staged = {}
  for _, operand in ipairs(operands) do
    local access, side = operand.access, operand.side
    if not staged[access.array] then
      staged[access.array] = true
      local layout = {}
      -- The buffers of one array share a layout, which would not suit both sides of `a * a`.
      local all_run_along_sum = lists.all(operands, function(other)
        return other.access.array ~= access.array
          or not other.side
          or graph.move(other.access, sum) < graph.move(other.access, other.side)
      end)
      if side and all_run_along_sum then
        layout =
          { transposed = true, padding = script.code(extents[side].text .. " + " .. k.vector) }
      end
      k.script:call("copy_to_shared", k.s, sum.name, access.array, next(layout) and layout or nil)
    end
  end
end

local function product(k, stages)
  local x, y, sum, operands = find_product(k)
  if not x or not has_fixed_inner_loops(k) then
    return false
  end
  local is_large = k.bytes <= 4 and #operands <= 2 and not k.is_ragged
  is_large = is_large and math.min(x.trips or 512, y.trips or 512) >= 512
  local edge = is_large and 128 or k.bytes <= 8 and 64 or 32
  local deepest = slab_depth(k, sum, operands, edge, stages)
  if not deepest then
    return false
  end
  k:begin(
    nil,
    "A block computes a tile of %s by %s, while slabs along %s stream through shared memory. "
      .. "A thread keeps small squares of it in registers, spread so that reads do not collide.",
    y.name,
    x.name,
    sum.name
  )
  local edges = is_large and { 128, 64 } or { edge, 2 * edge }
  local extents =
    { [y] = k.script:tunable("rows", edges), [x] = k.script:tunable("columns", edges) }
  local warp = { [y] = is_large and 64 or 32, [x] = k.bytes <= 8 and 32 or 16 }
  local lanes, parts = { [y] = 8, [x] = 4 }, {}
  for _, loop in ipairs({ y, x }) do
    parts[loop] = {
      block = k:tile(loop, extents[loop], "block"),
      warp = k:tile(loop, warp[loop], "warp"),
      square = k:tile(loop, lanes[loop] * k.vector, "square"),
      lane = k:tile(loop, k.vector, "lane"),
    }
  end
  local row, column = parts[y], parts[x]
  local blocks = lists.join(k:other_loops(x, y), { row.block, column.block })
  local threads = { row.warp, column.warp, row.lane, column.lane }
  local points = { row.square, y.name, column.square, x.name }
  k:arrange(blocks, threads, points)
  local depth = k.script:tunable("depth", { deepest, deepest // 2, 2 * deepest })
  local slab, inner = k:fresh(sum.name .. "_slab"), {}
  for _, loop in ipairs(k.inner) do
    inner = lists.join(inner, loop == sum and { slab, loop.name } or { loop.name })
  end
  local order = lists.join(lists.pluck(k.outer, "name"), blocks, threads, inner, points)
  local size = times(depth, sum.step)
  k.script:call("tile_by_index", k.s, { sum.name }, { size }, { l1_control = slab }, order)
  k:launch("product", blocks, { { row.lane, column.lane }, { row.warp, column.warp } })
  stage_operands(k, sum, operands, extents)
  k:hold_accumulators(inner[1])
  if stages > 1 then
    k.script:call("pipeline", k.s, slab, k.script:tunable("stages", { stages, stages + 1 }))
  end
  if is_large then
    k.script:call("launch_bounds", k.name, k.script:tunable("resident", { 2, 1 }))
  end
  if sum == k.inner[#k.inner] then
    k:unroll(sum.name, 0)
  end
  k:vectorize_results(x)
end

function reuse.pipelined_product(k)
  return product(k, 2)
end

function reuse.product(k)
  return product(k, 1)
end

-- The read that slides along x with the last inner loop, and along y with the first.
local function find_image(k, y)
  return lists.find(k.accesses, function(access)
    return not (access.indirect or access.conditional or k:is_written(access.array))
      and graph.move(access, k.x) == 1
      and graph.move(access, k.inner[2]) == 1
      and graph.varies(access, y)
      and graph.move(access, y) == graph.move(access, k.inner[1])
  end)
end

function reuse.halo(k)
  local y, down, across = k:next_loop(k.x), k.inner[1], k.inner[2]
  if not y or #k.inner ~= 2 or not has_fixed_inner_loops(k) or k.is_ragged or k.bytes > 8 then
    return false
  end
  local taps, image = (down.trips or 0) * (across.trips or 0), find_image(k, y)
  local reads = lists.filter(distinct(k.accesses), function(access)
    return image and access.array == image.array
  end)
  if #reads ~= 1 or taps < LEAST_TAPS or taps > MOST_TAPS then
    return false
  end
  local width = chip.WARP * k.vector
  local rows = lists.find({ 8, 4, 2 }, function(count)
    return (8 * count + down.trips) * (width + across.trips + 4) * k.bytes <= chip.SHARED_BYTES
  end)
  if not rows then
    return false
  end
  k:begin(
    nil,
    "A block stages its tile of %s, with the halo. A thread computes a patch of results, and walks "
      .. "the window in unrolled bands, within which it reads each element once.",
    image.array
  )
  rows = k.script:tunable("patch", { rows, rows // 2 })
  local blocks = k:other_loops(k.x, y)
  blocks[#blocks + 1] = k:tile(y, times(k.script:tunable("warps", { 8, 4 }), rows), "block")
  blocks[#blocks + 1] = k:tile(k.x, width, "block")
  local warp, lane = k:tile(y, rows, "warp"), k:tile(k.x, k.vector, "lane")
  k:arrange(blocks, { warp, lane })
  local band = k:tile(down, math.max(1, MOST_UNROLLED_TAPS // across.trips), "band")
  k:arrange(blocks, { warp, lane, band, y.name, down.name, across.name, k.x.name })
  k:launch("halo", blocks, { lane, warp })
  k.script:call("copy_to_shared", k.s, band, image.array, { padding = k.vector })
  for _, access in ipairs(distinct(k.accesses)) do
    local is_table = not access.indirect
      and not lists.find(k.parallel, function(loop)
        return graph.varies(access, loop)
      end)
    local is_whole = k.depth == 0 and #k.statements == #k.context.graph.statements
    if is_table and is_whole and not k:is_written(access.array) then
      k.script:call("copy_to_constant", access.array)
    end
  end
  k:hold_accumulators(band)
  for _, loop in ipairs({ k.x, across, down, y }) do
    k:unroll(loop.name, 0)
  end
  k:vectorize_results(k.x)
end

-- In each step of the inner loop, the points of a tile look values up in one row of a table. If the
-- compiler can bound the subscript, neighbouring points are taken to look in neighbouring places.
function reuse.lookup(k)
  local y, step = k:next_loop(k.x), k.inner[1]
  if not y or #k.inner ~= 1 or not k.is_chain or k.is_ragged or step.loaded or step.marked then
    return false
  end
  local read = lists.find(k.accesses, function(access)
    -- A window would trust the declared number of rows, which C does not enforce.
    return access.indirect
      and not access.indirect_row
      and graph.varies(access, step)
      and not k:is_written(access.array)
      and not lists.find(k.parallel, function(loop)
        return graph.varies(access, loop)
      end)
  end)
  if not read or read.bytes > 4 or k.main.cost > 4 * LIGHT or #step.follows > 0 then
    return false
  end
  k:begin(
    nil,
    "A block keeps a square of results in registers, and the part of each row of %s that it "
      .. "reads in shared memory. A row that needs a longer window is read from global memory.",
    read.array
  )
  local blocks =
    lists.join(k:other_loops(k.x, y), { k:tile(y, 64, "block"), k:tile(k.x, 64, "block") })
  k:arrange(blocks, { y.name, k.x.name })
  local row = k:tile(y, k.script:tunable("height", { 8, 16 }), "point", { cyclic = true })
  k:arrange(blocks, { y.name, k.x.name, row })
  local column = k:tile(k.x, 16, "point", { cyclic = true })
  local chunk = k:tile(step, k.script:tunable("chunk", { 32, 16 }), "chunk")
  k:arrange(blocks, { y.name, k.x.name, chunk, step.name, row, column })
  k:launch("lookup", blocks, { k.x.name, y.name })
  local window = k.script:tunable("window", { 96, 128 })
  k.script:call("copy_to_shared", k.s, step.name, read.array, { window = window })
  k:hold_accumulators(chunk)
  k.script:call("launch_bounds", k.name, k.script:tunable("resident", { 4, 8 }))
end

-- Every iteration of x reads the same stream. Those iterations alone may not fill the GPU, so the
-- warps of a block share the stream out, and add up their results at the end.
function reuse.all_pairs(k)
  local sum = k.inner[1]
  if #k.parallel ~= 1 or #k.inner ~= 1 or not k.is_chain or #sum.statements > 1 then
    return false
  elseif not graph.can_spread(sum) or #sum.carries == 0 or sum.loaded or #sum.follows > 0 then
    return false
  end
  local stream, bytes = {}, 0
  for _, access in ipairs(distinct(k.accesses)) do
    if graph.varies(access, sum) then
      if graph.varies(access, k.x) or access.indirect or k:is_written(access.array) then
        return false
      end
      stream, bytes = lists.join(stream, { access.array:match("^[^.]*") }), bytes + access.bytes
    end
  end
  local longest = lists.find({ 128, 64, 32 }, function(slice)
    return 8 * slice * bytes <= chip.SHARED_BYTES // 2 and 8 * slice <= (sum.trips or math.huge)
  end)
  if #stream == 0 or not longest then
    return false
  end
  k:begin(
    nil,
    "A lane owns a few values of %s. The warps of a block share out loop %s, whose data streams "
      .. "through shared memory, and combine their results at the end.",
    k.x.name,
    sum.name
  )
  k:reduce(sum)
  local warps = k.script:tunable("warps", { 8, 4 })
  local slice = k.script:tunable("slice", { longest, longest // 2 })
  local block = k:tile(k.x, times(chip.WARP, k.script:tunable("owned", { 2, 1, 4 })), "block")
  local point = k:tile(k.x, chip.WARP, "point", { cyclic = true })
  k:arrange({ block, k.x.name, point })
  local chunk, warp = k:tile(sum, times(warps, slice), "chunk"), k:tile(sum, slice, "warp")
  k:arrange({ block, k.x.name, chunk, warp, sum.name, point })
  k:launch("pairs", { block }, { k.x.name, warp })
  for _, array in ipairs(stream) do
    k.script:call("copy_to_shared", k.s, sum.name, array)
  end
  local own = {}
  for _, access in ipairs(k.accesses) do
    local array = access.array:match("^[^.]*")
    local is_fixed = not (access.indirect or access.conditional or k:is_written(access.array))
    own = lists.join(own, { is_fixed and not lists.contains(stream, array) and array or nil })
  end
  for _, array in ipairs(own) do
    k.script:call("copy_to_registers", k.s, chunk, array)
  end
  k:unroll(point, 0)
  k:unroll(sum.name, k:size("unrolling", { 4, 2, 8 }))
end

return reuse
