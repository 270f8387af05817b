-- Schemes for points that each own a record: a struct, a small matrix, an element of a mesh. With
-- a thread for each, neighbouring lanes would be a whole record apart, and large local arrays
-- would not fit the registers. One that does not suit a kernel returns false.

local chip = require("auto.chip")
local cooperative = require("auto.cooperative")
local graph = require("auto.graph")
local kernel = require("auto.kernel")
local lists = require("auto.lists")
local times = require("auto.script").times

local records = {}

local THREADS = 256
-- What a loop of run-time length is taken to count, beside those of a record.
local SOME_TRIPS = 8
-- A longer loop is not one over the entries of a record.
local MOST_TRIPS = 64
-- The least share of a group's lanes that must have work, on average.
local LEAST_BUSY = 0.5
-- Larger local arrays do not fit a thread's registers, which costs more than idle lanes do.
local MOST_LOCAL_BYTES = 1024
-- The most that the unrolled copies of a statement may cost.
local MOST_UNROLLED = 512

local function own_loops(k, statement)
  return lists.without(lists.slice(statement.loops, k.depth + 1), k.parallel)
end

local function count(loops)
  local product = 1
  for _, loop in ipairs(loops) do
    product = product * (loop.trips or SOME_TRIPS)
  end
  return product
end

-- The bytes between the records of neighbouring points, or 0 unless a constant gives them.
local function record_bytes(k, access)
  local is_fixed = not access.indirect and tonumber(access.strides[k.x.level])
  return is_fixed and graph.move(access, k.x) * access.bytes or 0
end

-- A guard may skip most of the small records, which then cost a thread nothing.
local function may_be_skipped(k, access)
  return access.conditional and record_bytes(k, access) <= 8 * chip.SECTOR
end

-- The bytes of one point's local arrays. A loop around all uses of one only reuses it.
local function local_bytes(k)
  local sizes, sum = {}, 0
  for _, statement in ipairs(k.statements) do
    for _, access in ipairs(statement.accesses) do
      if access.temporary and access.writes then
        local users = lists.filter(k.statements, function(other)
          return lists.contains(lists.pluck(other.accesses, "variable"), access.variable)
        end)
        local loops = lists.without(own_loops(k, statement), graph.band(users, k.depth))
        local size = access.bytes * count(lists.filter(loops, function(loop)
          return graph.varies(access, loop)
        end))
        local known = sizes[access.variable] or 0
        sizes[access.variable], sum = math.max(known, size), sum + math.max(size - known, 0)
      end
    end
  end
  return sum
end

local function can_lie_along_lanes(loop)
  return tonumber(loop.length)
    and loop.trips > 1
    and loop.trips <= chip.WARP
    and #loop.follows == 0
    and graph.number_of(loop.statements)
    and not loop.marked
    and lists.all(loop.carries, function(dependence)
      return dependence.reducible and dependence.indirect
    end)
end

local function is_around_any(loops, statement)
  return lists.find(loops, function(loop)
    return statement.loops[loop.level] == loop
  end)
end

-- For one dimension of a group, a loop around each statement that has one which is not `taken`.
local function choose_loops(k, taken)
  local chosen = {}
  for _, statement in ipairs(lists.join({ k.main }, k.statements)) do
    local free = lists.filter(lists.without(own_loops(k, statement), taken), function(loop)
      return can_lie_along_lanes(loop)
        and not lists.find(loop.statements, function(inside)
          return is_around_any(chosen, inside)
        end)
    end)
    chosen[#chosen + 1] = lists.cheapest(free, function(loop)
      local inside = lists.join(table.unpack(lists.pluck(loop.statements, "accesses")))
      return kernel.stride_cost(graph.accesses(loop.statements), loop)
        + kernel.stride_cost(inside, loop) / 64
    end)
  end
  return chosen
end

-- Returns the lanes of a group with these `dimensions`, and the share of them that has work.
local function measure(k, dimensions)
  local lanes, work, turns = 1, 0, 0
  for _, loops in ipairs(dimensions) do
    lanes = lanes * math.max(1, table.unpack(lists.pluck(loops, "trips")))
  end
  local spread = lists.join(table.unpack(dimensions))
  for _, statement in ipairs(k.statements) do
    local own = own_loops(k, statement)
    work = work + statement.cost * count(own)
    turns = turns + statement.cost * count(lists.without(own, spread))
  end
  return lanes, work / (turns * lanes)
end

-- Returns the loops for each dimension of a group, and its lanes.
local function plan_group(k, least_busy)
  local across = choose_loops(k, {})
  local down = choose_loops(k, across)
  for _, dimensions in ipairs({ { across, down }, { across } }) do
    local lanes, busy = measure(k, dimensions)
    if #dimensions[#dimensions] > 0 and lanes <= THREADS and busy >= least_busy then
      return dimensions, lanes
    end
  end
end

-- Unrolls the short loops that are not `mapped`, from the inside out.
local function unroll_short(k, mapped)
  local function copies_cost(loop)
    local cost = 0
    for _, statement in ipairs(loop.statements) do
      local inside = lists.without(lists.slice(statement.loops, loop.level), mapped)
      local copies = #lists.pluck(inside, "trips") == #inside and count(inside) or math.huge
      cost = cost + copies * statement.cost
    end
    return cost
  end
  for _, loop in ipairs(lists.without(graph.loops_in(k.statements, k.depth), mapped)) do
    local s = graph.number_of(loop.statements)
    if s and loop.trips ~= 1 and copies_cost(loop) <= MOST_UNROLLED then
      k:unroll(loop.name, 0, s)
    end
  end
end

-- A loop of run-time length may be long, and then it is the one to share out.
local function has_small_loops(k)
  return lists.all(lists.without(graph.loops_in(k.statements, k.depth), k.parallel), function(loop)
    return (loop.trips or math.huge) <= MOST_TRIPS
  end)
end

local function has_plain_points(k)
  return graph.is_long(k.x)
    and #k.wide == #k.parallel
    and not k.is_ragged
    and lists.all(graph.loops_in(k.statements, k.depth), graph.is_plain)
end

-- Each lane of a row would need its own copy of the local arrays, so those must be small.
local function is_row(k, bytes)
  local loops = cooperative.row_loops(k)
  return loops and (loops[1].trips or bytes <= 8 * chip.SECTOR)
end

-- A group of lanes takes a record through all its loops. The compiler moves the local arrays that
-- they exchange to shared memory.
function records.groups(k)
  local is_large = lists.find(graph.accesses(k.statements), function(access)
    return record_bytes(k, access) > (access.writes and 1 or 4) * chip.SECTOR
      and not may_be_skipped(k, access)
  end)
  local bytes = local_bytes(k)
  local is_worth = bytes > MOST_LOCAL_BYTES
    or is_large and (bytes > 4 * chip.SECTOR or has_small_loops(k))
  if not (is_worth and has_plain_points(k)) or is_row(k, bytes) then
    return false
  end
  local dimensions, lanes = plan_group(k, LEAST_BUSY)
  if not dimensions and bytes > MOST_LOCAL_BYTES then
    dimensions, lanes = plan_group(k, LEAST_BUSY / 4)
  end
  local points = dimensions and math.min(THREADS // lanes, chip.SHARED_BYTES // 2 // (bytes + 1))
  if not points or math.max(points, 1) * lanes < chip.WARP or bytes > chip.SHARED_BYTES then
    return false
  end
  k:begin(nil, "A group of %d lanes shares out the loops for one value of %s.", lanes, k.x.name)
  local spread, threads = lists.join(table.unpack(dimensions)), {}
  for _, loop in ipairs(spread) do
    k:reduce(loop)
  end
  -- Whole warps, where the groups can make them up.
  local unit = chip.WARP // math.min(lanes & -lanes, chip.WARP)
  points = points > unit and points // unit * unit or math.max(points, 1)
  local blocks = k:tile_x(k:size("groups", lists.join({ points, (points + 1) // 2 }), k.x))
  unroll_short(k, lists.join(k.parallel, spread))
  for at, loops in ipairs(dimensions) do
    threads[at] = k:fresh(at == 1 and "lane" or "row")
    for _, loop in ipairs(loops) do
      k.script:call("rename_index", graph.number_of(loop.statements), loop.name, threads[at])
    end
  end
  -- `cudaize` goes by a statement that has a loop for each dimension.
  local guide = lists.find(lists.join({ k.main }, k.statements), function(statement)
    return statement.number and #lists.without(spread, statement.loops) == #spread - #dimensions
  end)
  if not guide then
    return false
  end
  local guided = setmetatable({ s = guide.number }, { __index = k })
  guided:launch("records", blocks, lists.join(threads, { k.x.name }))
  local steps = lists.without(k.inner, spread)[1]
  for _, array in ipairs(steps and k:accumulators({ steps }) or {}) do
    k.script:call("copy_to_registers", k.s, steps.name, array)
  end
end

-- The entries of a record are parallel points themselves, in loops that cannot be collapsed.
function records.entries(k)
  local short, threads, lanes = lists.without(k.parallel, k.wide), {}, 1
  local accesses = lists.join(table.unpack(lists.pluck(k.statements, "accesses")))
  if #short < 2 or k.is_ragged then
    return false
  end
  for at = 1, 2 do
    threads[at] = lists.cheapest(lists.without(short, threads), function(loop)
      return kernel.stride_cost(accesses, loop)
    end)
    lanes = lanes * threads[at].trips
  end
  k:begin(nil, "A thread takes one entry along %s of one value of %s.", threads[1].name, k.x.name)
  local blocks = lists.pluck(lists.without(k.wide, { k.x }), "name")
  local names = lists.pluck(threads, "name")
  k:arrange(blocks, { k.x.name }, { names[2], names[1] })
  blocks[#blocks + 1] = k:tile(k.x, THREADS // lanes, "block", { in_place = true })
  k:launch("entries", blocks, lists.join(names, { k.x.name }))
  k:hold_accumulators()
  unroll_short(k, lists.join(k.wide, threads))
end

-- The arrays of which each point fills a record of more than a sector.
local function filled_arrays(k)
  local filled, stored = {}, {}
  for _, statement in ipairs(k.statements) do
    -- Only a declared size lets a copy take in what a guard may leave alone.
    local stores = lists.filter(graph.accesses({ statement }), function(access)
      return access.writes
        and (access.declared or not access.conditional)
        and not may_be_skipped(k, access)
    end)
    for _, access in ipairs(graph.distinct(stores)) do
      local moving = lists.filter(own_loops(k, statement), function(loop)
        return loop.trips and graph.varies(access, loop)
      end)
      local array, bytes = access.array, record_bytes(k, access)
      stored[array] = (stored[array] or 0) + count(moving) * access.bytes
      if bytes > chip.SECTOR and stored[array] >= bytes and not filled[array] then
        filled[array], filled[#filled + 1] = bytes, array
      end
    end
  end
  return filled
end

-- A thread computes a record alone, and the block stores its records together.
function records.staged(k)
  local arrays, bytes = filled_arrays(k), 0
  for _, array in ipairs(arrays) do
    bytes = bytes + arrays[array]
  end
  local threads = 128 * bytes <= chip.SHARED_BYTES // 2 and 128 or 64
  local fits = bytes > 0 and threads * bytes <= chip.SHARED_BYTES * 2 // 3
  if not (fits and has_small_loops(k) and has_plain_points(k)) or is_row(k, 0) then
    return false
  end
  local text = "A thread takes one value of %s, and %s leaves through shared memory."
  k:begin(nil, text, k.x.name, table.concat(arrays, ", "))
  k:launch("records", k:tile_x(threads), { k.x.name })
  for _, array in ipairs(arrays) do
    k.script:call("copy_to_shared", k.s, "tx", array, { padding = -16 })
  end
  unroll_short(k, k.parallel)
end

-- Where its registers and the cache hold all else that a point needs, a thread that works alone
-- leaves no lane idle and exchanges nothing.
function records.light(k)
  local filled = filled_arrays(k)
  local is_heavy = lists.find(graph.accesses(k.statements), function(access)
    return not filled[access.array]
      and (record_bytes(k, access) > 8 * chip.SECTOR or access.writes and access.indirect)
  end)
  return not is_heavy and local_bytes(k) <= 12 * chip.SECTOR and records.staged(k) ~= false
end

-- A total that updates records on its way lays lanes along their short loop.
function records.total(k)
  local short = #k.parallel == 2 and lists.without(k.parallel, k.wide)[1]
  local is_updated = short and lists.find(graph.accesses(k.statements), function(access)
    return access.writes and graph.move(access, short) == 1 and graph.varies(access, k.x)
  end)
  if
    not (is_updated and k.is_chain and #k.inner == 0)
    or k.is_ragged
    or lists.find(k.parallel, cooperative.slides)
  then
    return false
  end
  local text = "Each block reduces a span of %s, with lanes along %s, and a second kernel combines "
  k:begin("tree", text .. "the spans.", k.x.name, short.name)
  local points = THREADS // short.trips // 16 * 16
  local block = k:tile(k.x, times(points, k:size("rounds", { 4, 2, 8 })), "block")
  local round = k:tile(k.x, points, "round", { cyclic = true })
  k:arrange({ block, k.x.name, short.name, round })
  k:launch("total", { block }, { short.name, k.x.name })
  k:unroll(round, 0)
end

return records
