-- Steps that keep a stencil's planes in registers: over several steps of a time loop, or for one
-- sweep that reads many neighbours. The sizes are those that a small model finds fastest.

local chip = require("auto.chip")
local graph = require("auto.graph")
local lengths = require("auto.lengths")
local lists = require("auto.lists")
local nest = require("core.nest")

local stencils = {}

-- What a multiprocessor does in one cycle, and has.
local OPERATIONS, WORDS_EXCHANGED, BYTES_MOVED = 128, 32, 12
local REGISTER_FILE, MOST_REGISTERS, SHARED_BYTES = 65536, 255, 64 * 1024
-- What a thread needs beside the words that it keeps.
local WORKING_REGISTERS = { 32, 64, 72 }
-- With more, too few warps are left to hide one another's waits in two dimensions.
local FEW_REGISTERS, CROWDING = 168, 1.15
-- A volume with fewer points stays in the cache, and has too few tiles.
local SMALL_VOLUME = 4000000
local MOST_OPERATIONS = 2400
-- The planes that a block is taken to walk through.
local WALK = { math.huge, 128, 256 }
-- In one dimension there are few points, and a launch costs as much as moving so many bytes of each.
local LAUNCH = { 256, 0, 0 }
local DEPTHS = { { 1, 2, 4, 8, 16, 32 }, { 1, 2, 3, 4, 5, 6, 8, 10, 12 }, { 1, 2, 3, 4 } }
-- A single sweep with fewer reads is served well enough by the caches.
local LEAST_READS = 16
-- One with more is a convolution, whose weights would not stay in registers.
local MOST_READS = 128

local function shapes_for(facts)
  local vector = math.max(1, chip.WIDEST_ACCESS // math.max(facts.bytes, 4))
  local width = chip.WARP * vector
  if facts.rank == 1 then
    return { { { 256 }, {} }, { { 128 }, {} } }
  elseif facts.rank == 2 then
    return { { { 0, 2 * width }, {} }, { { 0, width }, {} }, { { 0, width // 2 }, {} } }
  end
  local shapes = {}
  for _, columns in ipairs({ width, width // 2 }) do
    for _, rows in ipairs({ { 16, 2 }, { 32, 2 }, { 32, 4 }, { 64, 4 } }) do
      shapes[#shapes + 1] = { { 0, rows[1], columns }, { rows[2] } }
    end
  end
  return shapes
end

-- The cycles for one step of one point, or nil if a thread cannot hold its part.
local function time_of(facts, tile)
  local patch = tile.points and tile.points // tile.threads
  if
    not patch
    or tile.kept + WORKING_REGISTERS[facts.rank] > math.min(
      MOST_REGISTERS,
      REGISTER_FILE // tile.threads
    )
    or tile.shared > SHARED_BYTES
    or tile.operations * patch > MOST_OPERATIONS
  then
    return nil
  end
  local repeats = tile.points / tile.owned * (1 + tile.warm_up / WALK[facts.rank])
  local issued = (tile.operations * math.max(1, facts.bytes // 4) + tile.exchanged / patch)
  local on_chip = repeats * math.max(issued / OPERATIONS, tile.exchanged / patch / WORDS_EXCHANGED)
  -- The caches serve about half of the halo.
  local bytes = facts.loads * (1 + repeats) / 2 + facts.stores + LAUNCH[facts.rank]
  local moving = bytes / BYTES_MOVED
  -- Few threads overlap the two only in part.
  local time = math.max(on_chip, moving) + math.min(on_chip, moving) / 4
  local is_crowded = facts.rank == 2 and tile.kept + WORKING_REGISTERS[2] > FEW_REGISTERS
  return time * (is_crowded and CROWDING or 1) / tile.steps
end

-- Returns the best request, as a list of its depth, sizes and patch, and its time.
local function choose(s, loop, kind, facts, depths)
  local requests = {}
  for _, depth in ipairs(depths) do
    for _, shape in ipairs(shapes_for(facts)) do
      requests[#requests + 1] = { depth, shape[1], shape[2] }
    end
  end
  local best, least = nil, math.huge
  for at, tile in ipairs(native.skeletons(s, loop.name, kind, requests).tiles) do
    local time = time_of(facts, tile)
    if time and time < least then
      best, least = requests[at], time
    end
  end
  return best, least
end

-- The cycles for one step of one point, where each sweep is a launch.
local function untiled_time(statements, facts)
  local bytes, seen = LAUNCH[facts.rank], {}
  for _, statement in ipairs(statements) do
    local is_sweep = #lists.filter(statement.loops, graph.is_long) > facts.rank
    for _, access in ipairs(is_sweep and graph.accesses({ statement }) or {}) do
      local key = ("%d %s %s"):format(statement.number or 0, access.array, access.writes)
      bytes, seen[key] = bytes + (seen[key] and 0 or access.bytes), true
    end
  end
  return bytes / BYTES_MOVED
end

-- Whether the loops deeper than `depth` are parallel or short, and at least one is long.
local function are_sweeps(statements, depth)
  local loops = graph.loops_in(statements, depth)
  return lists.find(loops, graph.is_long)
    and lists.all(loops, function(loop)
      return graph.is_plain(loop) and (#loop.carries == 0 or loop.trips)
    end)
    and not lists.find(graph.accesses(statements), function(access)
      return access.indirect
    end)
end

local function options_for(patch)
  return #patch > 0 and { patch = patch } or nil
end

-- The sizes for which a launch for each sweep is faster: true, false or a condition.
local function test_for_untiled(statements, depth, facts, steps)
  local loop, main = statements[1].loops[depth + 1], graph.main_of(statements)
  local sweeps = lists.filter(lists.slice(main.loops, depth + 2), function(inner)
    return #inner.carries == 0 and graph.is_long(inner)
  end)
  local is_brief = lengths.at_most({ loop }, steps // 2)
  local is_small = facts.rank == 3 and lengths.at_most(sweeps, SMALL_VOLUME)
  if is_brief == true or is_small == true then
    return true
  end
  return is_brief and is_small and ("(%s or %s)"):format(is_brief, is_small) or is_brief or is_small
end

function stencils.time_tile(script, statements, depth)
  local loop, s = statements[1].loops[depth + 1], graph.number_of(statements)
  if
    graph.can_spread(loop)
    or not graph.is_plain(loop)
    or not are_sweeps(statements, depth + 1)
    or script.untiled == s
  then
    return nil
  end
  local facts = native.skeletons(s, loop.name, "time_tile", {})
  -- Without a halo, each point can take all its steps in one thread.
  if not facts.rank or math.max(table.unpack(facts.halo)) == 0 then
    return nil
  end
  local depths = lists.filter(DEPTHS[facts.rank], function(count)
    return 2 * count <= (loop.trips or math.huge) and count % facts.period == 0
  end)
  local best, time = choose(s, loop, "time_tile", facts, depths)
  local test = best and test_for_untiled(statements, depth, facts, best[1])
  if not best or time >= untiled_time(statements, facts) or test == true then
    return nil
  end
  local copy = nest.count()
  local has_copy = test
    and script.may_version
    and script:try(function()
      script:section("Tiles in time pay only for enough steps and points.")
      script:call("version", s, loop.name, test)
    end)
  script:section(
    "A launch takes several steps of loop %s, on overlapping tiles that stay in registers.",
    loop.name
  )
  local steps = best[1]
  local others = { math.max(facts.period, steps - steps // 4 - 1), steps + steps // 4 + 1 }
  local tunable = script:tunable("steps", lists.join({ steps }, others))
  script:call("time_tile", s, loop.name, tunable, best[2], options_for(best[3]))
  script.untiled = has_copy and copy or nil
  return { script.untiled }
end

-- The reads of one point, with short loops unrolled.
local function count_reads(statements)
  local count = 0
  for _, statement in ipairs(statements) do
    local copies = 1
    for _, loop in ipairs(statement.loops) do
      copies = copies * (#loop.carries > 0 and graph.is_short(loop) and loop.trips or 1)
    end
    count = count + copies * #graph.accesses({ statement })
  end
  return count
end

function stencils.stream(script, statements, depth)
  local loop, s = statements[1].loops[depth + 1], graph.number_of(statements)
  local parallel = graph.parallel_loops(statements, depth)
  if
    #lists.filter(parallel, graph.is_long) ~= 3
    or parallel[1] ~= loop
    or count_reads(statements) < LEAST_READS
    or count_reads(statements) > MOST_READS
    or not are_sweeps(statements, depth)
  then
    return nil
  end
  local facts = native.skeletons(s, loop.name, "stream", {})
  local best = facts.rank == 3 and facts.halo[1] > 0 and choose(s, loop, "stream", facts, { 1 })
  return best
    and script:try(function()
      script:section(
        "A block walks along %s. Its threads keep their points of the last planes in registers.",
        loop.name
      )
      script:call("stream", s, loop.name, best[2], options_for(best[3]))
    end)
    and {}
end

return stencils
