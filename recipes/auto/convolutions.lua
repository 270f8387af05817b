-- The scheme for loops over taps that slide along an array, in any order and number, with lengths
-- that are constant or not, and with clamps or tests at the borders.

local chip = require("auto.chip")
local graph = require("auto.graph")
local lists = require("auto.lists")
local times = require("auto.script").times

local convolutions = {}

local THREADS = 128
-- A statement that costs more is limited by arithmetic, and gains nothing from a large patch.
local LIGHT = 40
-- With fewer taps the caches do as well. With few, memory sets the pace, and stores must be dense.
local LEAST_TAPS, FEW_TAPS = 9, 25
-- Fewer points than this are better spread together with their taps.
local LEAST_POINTS = 4096

local function product_of(loops)
  local product = 1.0
  for _, loop in ipairs(loops) do
    product = product * (loop.trips or math.huge)
  end
  return product
end

local function moves_with(access, loop)
  return graph.varies(access, loop) or lists.contains(access.counts, loop.level)
end

-- A cheap test, before the compiler is asked: some read moves with a tap as it may with a point.
local function may_slide(k)
  return lists.find(k.accesses, function(access)
    return not k:is_written(access.array)
      and lists.find(k.inner, function(tap)
        return moves_with(access, tap)
          and (
            graph.is_ragged(tap, k.depth)
            or lists.find(k.parallel, function(loop)
              return moves_with(access, loop)
            end)
          )
      end)
  end)
end

-- Whether two taps move a read along the same point, as a search and a patch do in block matching.
-- A tile serves one tap for each point, and would be filled again for each step of the other.
local function slides_twice(k)
  return lists.find(k.accesses, function(access)
    return lists.find(k.parallel, function(loop)
      return graph.varies(access, loop) and #lists.filter(k.inner, function(tap)
        return graph.move(access, tap) == graph.move(access, loop)
      end) > 1
    end)
  end)
end

-- Gives the parallel loops their roles, by position: `x` runs along the results, the innermost tap
-- that slides does so along `run`, `rows` are the other loops that taps slide along, and the points
-- of a `channel` all read the same window.
local function find_roles(k, facts)
  local roles = { x = facts.by_stride[1], rows = {} }
  for _, at in ipairs(facts.by_stride) do
    local tap = facts.slides[at]
    if tap > 0 and tap < (facts.slides[roles.run] or math.huge) then
      roles.run = at
    elseif facts.windows[at] == 0 and graph.is_long(k.parallel[at]) then
      roles.channel = roles.channel or at
    end
  end
  for _, at in ipairs(facts.by_stride) do
    local is_row = at ~= roles.run and at ~= roles.channel and (facts.slides[at] > 0 or at == roles.x)
    roles.rows[#roles.rows + 1] = is_row and at or nil
  end
  return roles
end

-- Returns the threads and the patch along each loop that has several. A patch of an odd number of
-- vectors keeps the lanes' reads in different banks.
local function lay_out(k, facts, roles, taps)
  local vector, first, second = k.vector, roles.rows[1], roles.rows[2]
  local is_light = k.main.cost <= LIGHT and facts.accumulators <= 2
  local threads, patch = {}, {}
  local function give(at, count, points)
    threads[at or false], patch[at or false] = count, points
  end
  if roles.channel and first and roles.run == roles.x then
    -- With lanes along the rows of the result, its stores are dense whatever their alignment.
    give(roles.run, 16, 1)
    give(first, 1, is_light and 2 * vector or vector)
    give(roles.channel, 8, is_light and 8 or 2)
  elseif roles.channel then
    give(roles.run, first and 1 or 16, is_light and 2 * vector or vector)
    give(first, 8, 1)
    give(roles.channel, first and 16 or 8, is_light and 8 or 2)
  elseif roles.run ~= roles.x then
    local across = math.min(chip.WARP, k.parallel[roles.x].trips or chip.WARP)
    give(roles.x, across, 1)
    local along = math.min(THREADS // across, 8)
    give(roles.run, along, (is_light and 6 or 2) * vector)
    give(second, THREADS // (across * along), 1)
  elseif not first then
    give(roles.run, THREADS, (is_light and taps > FEW_TAPS and 5 or 1) * vector)
  elseif not is_light or taps <= FEW_TAPS then
    give(roles.run, second and 16 or 32, vector)
    give(first, second and 8 or 4, is_light and 4 or 2)
  else
    give(roles.run, 8, 3 * vector)
    give(first, second and 8 or 16, 2)
    give(second, 2, 1)
  end
  return threads, patch
end

function convolutions.slide(k)
  local taps = product_of(k.inner)
  if
    #k.inner == 0
    or taps < LEAST_TAPS
    or product_of(k.parallel) < LEAST_POINTS
    or not lists.all(k.inner, graph.is_plain)
    or not may_slide(k)
    or slides_twice(k)
  then
    return false
  end
  k:begin(
    nil,
    "A block stages the tiles that its taps read. A thread takes a patch of points through the "
      .. "taps together, and slides its window along them in registers."
  )
  local names = lists.pluck(k.parallel, "name")
  k:arrange(names)
  local facts = native.skeletons(k.s, names[1], "slide", {})
  local roles = facts.slides and #facts.slides == #names and find_roles(k, facts)
  if not (roles and roles.run) or facts.direct > 0 then
    return false
  end
  local threads, patch = lay_out(k, facts, roles, taps)
  local sizes = {}
  for at, loop in ipairs(k.parallel) do
    local points = math.min(patch[at] or 1, loop.trips or math.huge)
    local count = threads[at] or 1
    count = loop.trips and math.min(count, -(-loop.trips // points)) or count
    if at == roles.run and points > 1 then
      points = k.script:tunable("run", lists.join({ points }, { k.vector, 3 * k.vector }))
    elseif points > 1 then
      points = k.script:tunable(at == roles.channel and "channels" or "rows", { points, points // 2 })
    end
    sizes[at], patch[at] = times(count, points), points
  end
  patch[false] = nil
  local name = k:choose_name("taps")
  k.script:call("slide", k.s, names[1], sizes, { kernel = name, patch = patch })
  if roles.channel and k.bytes <= 4 then
    k.script:call("launch_bounds", name, k.script:tunable("resident", { 4, 3 }))
  end
end

return convolutions
