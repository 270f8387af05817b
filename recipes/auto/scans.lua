-- Steps and schemes for loops that carry running values: prefix sums, compaction and their kin.

local chip = require("auto.chip")
local graph = require("auto.graph")
local kernel = require("auto.kernel")
local lengths = require("auto.lengths")
local lists = require("auto.lists")
local nest = require("core.nest")
local pointwise = require("auto.pointwise")
local times = require("auto.script").times

local scans = {}

-- One thread does fewer iterations in the time that the further kernel takes to start.
local LEAST_TRIPS = 64
-- A statement that costs more is not worth repeating in a thread's code.
local LIGHT = 60
local LOOKS_BACK = "learns from those before it where to start."

local function is_reducible(dependence)
  return dependence.reducible
end

local function is_scatter(dependence)
  return dependence.reducible and dependence.indirect
end

-- Scans a loop around statement `s`. Raises an error unless that frees it, and any schedule may.
local function scan(script, s, name, read_graph)
  script:call("scan", s, name)
  local loop = lists.find(read_graph(s).numbered[s].loops, function(other)
    return other.name == name
  end)
  assert(loop.statements[1].scans_plainly and lists.all(loop.carries, is_scatter))
end

local function may_have_running_value(loop)
  return graph.number_of(loop.statements)
    and loop.may_reassociate
    and not loop.marked
    and (loop.trips or LEAST_TRIPS) >= LEAST_TRIPS
    and not lists.all(loop.carries, is_reducible)
    and not lists.pluck(loop.statements, "scan_depth")[1]
end

-- The step for a loop that the recipe has scanned, or whose rows it has.
function scans.asked(_, statements, depth)
  local scanned = lists.pluck(statements, "scan_depth")[1]
  if not scanned or scanned < depth then
    return nil
  end
  local band = graph.band(statements, depth)
  local are_rows = #band >= scanned - depth
    and lists.all(lists.slice(band, 1, scanned - depth), function(loop)
      return #loop.carries == 0
    end)
  return scanned == depth and "scan" or are_rows and "scanned_rows"
end

-- The step for a sequential loop. Loops that pass the values on through one another become one.
function scans.find(script, statements, depth, read_graph)
  local band, s = graph.band(statements, depth), graph.number_of(statements)
  local chain = {}
  for _, loop in ipairs(band) do
    if #loop.carries == 0 or not graph.is_plain(loop) or graph.is_ragged(loop, depth) then
      break
    end
    chain[#chain + 1] = loop.name
  end
  local is_long = may_have_running_value(band[1])
    or #band[1].carries > 0 and band[2] and may_have_running_value(band[2])
  local copy = nest.count()
  local function attempt(loops)
    return script:try(function()
      script:section("Loop %s carries running values, which can be scanned.", band[1].name)
      local name = #loops > 1 and graph.fresh_name(statements, "element") or band[1].name
      if #loops > 1 then
        script:call("collapse", s, loops, name)
      end
      scan(script, s, name, read_graph)
    end)
  end
  -- To work in place, a scan may have put a loop that makes a copy before this one.
  return is_long
    and (#chain > 1 and attempt(chain) or attempt({}))
    and (nest.count() > copy and { copy, s } or "scan")
end

-- The loops directly inside the parallel ones.
local function row_loops(k)
  local level = k.depth + #k.parallel + 1
  local loops = lists.filter(graph.loops_in(k.statements, k.depth), function(loop)
    return loop.level == level
  end)
  return #k.parallel > 0 and k.parallel[#k.parallel].level + 1 == level and loops or {}
end

-- Whether neighbouring threads should take neighbouring iterations of `loop` rather than of x.
local function runs_along_memory(k, loop)
  local moving = lists.filter(graph.accesses(loop.statements), function(access)
    return graph.varies(access, loop)
  end)
  return loop.loaded or kernel.stride_cost(moving, loop) < kernel.stride_cost(moving, k.x)
end

-- A loop that leaves only its last value, for each point of a grid, is better left to one thread.
local function is_fold_at_points(k, loop)
  return #k.parallel > 1
    and not lists.find(graph.accesses(loop.statements), function(access)
      return access.writes and graph.follows(access, loop)
    end)
end

-- The step for parallel loops around loops that carry running values along memory.
function scans.rows(script, statements, depth, read_graph)
  if not lists.find(graph.loops_in(statements, depth + 1), may_have_running_value) then
    return nil
  end
  local context = { script = script, graph = { statements = statements } }
  local k = kernel.new(context, { statements = statements, depth = depth })
  local loops = row_loops(k)
  local scanned = lists.filter(loops, may_have_running_value)
  return #scanned > 0
    and lists.all(lists.without(loops, scanned), graph.can_spread)
    and runs_along_memory(k, scanned[1])
    and not is_fold_at_points(k, scanned[1])
    and script:try(function()
      script:section("Loop %s carries running values, which can be scanned.", scanned[1].name)
      for _, loop in ipairs(scanned) do
        scan(script, graph.number_of(loop.statements), loop.name, read_graph)
      end
    end)
    and "scanned_rows"
end

-- An offset that is a parameter, as in `x[i + r]`, leaves no vector aligned.
local function moves_up_by_one(access, loop)
  return not graph.varies(access, loop)
    or access.strides[loop.level] == "1" and not access.subscripts:find("^%[")
end

local function appends(loop)
  return lists.find(graph.accesses(loop.statements), function(access)
    return access.indirect and access.writes
  end)
end

-- How many neighbouring iterations a thread takes at once, and the bytes of the widest element.
local function vector_along(loop)
  -- Vectors that are cut off at a run-time start multiply the code of every round.
  local has_fixed_start = not loop.loaded and not loop.bounds:find("^%[")
  local cost, bytes, is_dense = 0, 1, has_fixed_start and loop.step == 1
  for _, statement in ipairs(loop.statements) do
    cost = cost + statement.cost
    is_dense = is_dense and statement.loops[#statement.loops] == loop
    for _, access in ipairs(statement.accesses) do
      bytes = math.max(bytes, access.bytes)
      is_dense = is_dense and (access.temporary or access.indirect or moves_up_by_one(access, loop))
    end
  end
  local is_light = cost <= LIGHT and #graph.loops_in(loop.statements, loop.level) == 0
  -- Neighbouring threads should append to elements that lie close together.
  local vector = math.max(1, math.min(appends(loop) and 2 or 4, chip.WIDEST_ACCESS // bytes))
  return is_dense and is_light and vector or 1, is_light, bytes
end

-- Cuts the loop into tiles, of which each thread takes one vector in each round. Returns the loop
-- over the tiles, and what is to be done once the kernel is mapped.
local function cut(k, loop, lane, lanes, rounds, role)
  local s, vector = graph.number_of(loop.statements), vector_along(loop)
  local function tile(size, control, options)
    options = options or {}
    options.l1_control = control
    k.script:call("tile_by_index", s, { loop.name }, { times(size, loop.step) }, options, {})
  end
  local tiles = k:fresh(loop.name .. "_" .. role)
  tile(times(lanes, vector, rounds), tiles, { l1_aligned = vector > 1 or nil })
  if rounds ~= 1 then
    tile(times(lanes, vector), k:fresh(loop.name .. "_round"), { l1_aligned = vector > 1 or nil })
  end
  if vector > 1 then
    tile(vector, lane, { l1_aligned = true })
  else
    k.script:call("rename_index", s, loop.name, lane)
  end
  return tiles, function()
    if vector > 1 then
      k.script:call("vectorize", s, loop.name)
    end
  end
end

local function rounds_for(k, loop, elements)
  local vector, is_light, bytes = vector_along(loop)
  local rounds = math.max(1, elements // vector // math.max(1, bytes // 4))
  return is_light and k:size("rounds", { rounds, math.max(1, rounds // 2), 2 * rounds }) or 1
end

local function permit_scatters(k, loop)
  for _, other in ipairs(graph.loops_in(loop.statements, loop.level - 1)) do
    k:reduce(other)
  end
end

local function advances_in(inner, loop)
  return lists.find(graph.accesses(inner.statements), function(access)
    return access.writes
      and not (access.indirect or graph.varies(access, inner) or graph.varies(access, loop))
  end)
end

-- A block takes one iteration of the scanned loop, and its threads share out the loop inside.
function scans.nested(k)
  local loop, inner = k.main.loops[k.depth + 1], k.main.loops[k.depth + 2]
  if not (inner and k.is_chain and advances_in(inner, loop)) then
    return false
  elseif loop.loaded or inner.loaded or (inner.trips or 512) < 512 then
    return false
  end
  k:begin(nil, "A block takes one value of %s, and " .. LOOKS_BACK, loop.name)
  permit_scatters(k, loop)
  local lane, threads = k:fresh("lane"), k:size("threads", { 256, 128, 512 })
  local _, finish = cut(k, inner, lane, threads, rounds_for(k, inner, 4), "tile")
  k:launch("scan", { loop.name }, { lane })
  finish()
end

-- `rows` are the names of the parallel loops around `loop`.
local function lay_line(k, loop, rows, elements)
  local is_alone = loop.loaded or #rows == 0 and (loop.trips or math.huge) <= 16384
  local text = is_alone and "One block scans %s, tile by tile."
    or "A block scans one tile of %s, and " .. LOOKS_BACK
  k:begin(nil, text, loop.name)
  permit_scatters(k, loop)
  local lane, threads = k:fresh("lane"), k:size("threads", { 256, 128, 512 })
  local tiles, finish = cut(k, loop, lane, threads, rounds_for(k, loop, elements), "tile")
  k:launch("scan", lists.join(rows, { not is_alone and tiles or nil }), { lane })
  finish()
end

function scans.line(k)
  local loop = k.main.loops[k.depth + 1]
  lay_line(k, loop, {}, appends(loop) and 32 or 16)
end

-- Scanned loops look parallel, so this tells the kernel its rows. Returns the loops inside them.
local function settle_rows(k)
  k.parallel = lists.slice(k.main.loops, k.depth + 1, lists.pluck(k.statements, "scan_depth")[1])
  k.inner = lists.without(lists.slice(k.main.loops, k.depth + 1), k.parallel)
  k.wide, k.x = k.parallel, k.parallel[#k.parallel]
  return row_loops(k)
end

-- A warp takes a row through all its inner loops.
function scans.warp_rows(k)
  local loops = settle_rows(k)
  k:begin(nil, "A warp scans the row of one value of %s.", k.x.name)
  local is_loaded = lists.contains(lists.pluck(loops, "loaded"), true)
  local lanes = k:size("lanes", { 32, 64, 128, 256 })
  local blocks = is_loaded and lists.pluck(k.parallel, "name")
    or k:tile_x(k:size("groups", { 4, 2, 1 }, k.x))
  local lane, later = k:fresh("lane"), {}
  for at, loop in ipairs(loops) do
    permit_scatters(k, loop)
    local rounds = is_loaded and 1 or rounds_for(k, loop, (loop.trips or 512) < 512 and 4 or 8)
    later[at] = select(2, cut(k, loop, lane, lanes, rounds, "tile"))
  end
  k:launch("rows", blocks, { lane, not is_loaded and k.x.name or nil })
  for _, finish in ipairs(later) do
    finish()
  end
end

function scans.thread_rows(k)
  settle_rows(k)
  return pointwise.plain(k)
end

local function long_rows(k)
  local loop = settle_rows(k)[1]
  lay_line(k, loop, lists.pluck(k.parallel, "name"), 16)
end

-- The rule for versions of scanned rows.
function scans.row_lengths(k)
  local loops = settle_rows(k)
  if #loops ~= 1 or loops[1].loaded then
    return {}
  end
  return {
    {
      name = "few",
      reason = "So few rows cannot fill the GPU, so several blocks share each.",
      test = lengths.all(lengths.at_most(k.parallel, 2048), lengths.at_least(loops, 4096)),
      schemes = { long_rows },
    },
    {
      name = "short",
      reason = "These rows are too short for a warp each.",
      test = lengths.at_most(loops, 24),
      schemes = { scans.thread_rows },
    },
  }
end

-- The step for a loop that stores to one element again and again.
function scans.last_stores(script, statements, depth, read_graph)
  local loop, s = statements[1].loops[depth + 1], graph.number_of(statements)
  local arrays = {}
  for _, access in ipairs(graph.can_spread(loop) and {} or graph.accesses(statements)) do
    local repeats = access.writes
      and not (access.conditional or access.indirect or graph.varies(access, loop))
    arrays = lists.join(arrays, { repeats and access.array:match("^[^.]*") or nil })
  end
  return #arrays > 0
    and script:try(function()
      script:section("Loop %s repeats stores, of which only the last counts.", loop.name)
      local kept = lists.filter(arrays, function(array)
        return script:try(script.call, script, "keep_last_store", s, loop.name, array)
      end)
      assert(#kept > 0 and graph.can_spread(read_graph(s).numbered[s].loops[depth + 1]))
    end)
    and { s }
end

-- The statement whose stores to elements that data picks are all that keeps `loop` in order.
local function find_scatter(loop)
  local blocking = lists.without(loop.carries, lists.filter(loop.carries, is_reducible))
  local subject = blocking[1] and blocking[1].source
  local is_alone = lists.all(blocking, function(dependence)
    return dependence.indirect
      and not dependence.anti
      and dependence.source == subject
      and dependence.sink == subject
  end)
  -- A loop that repeats the same scatter would only make the table larger.
  local moves = subject
    and lists.find(graph.accesses({ subject }), function(access)
      return access.writes and access.indirect and graph.follows(access, loop)
    end)
  local is_long = moves
    and lists.find(lists.slice(subject.loops, loop.level), function(inner)
      return (inner.trips or LEAST_TRIPS) >= LEAST_TRIPS
    end)
  return is_alone and is_long and subject.number and subject
end

-- The step for a sequential loop that scatters, or holds one that does.
function scans.scatters(script, statements, depth, read_graph)
  local loop = lists.find(graph.loops_in(statements, depth), find_scatter)
  local before, after = nest.count(), nil
  return loop
    and script:try(function()
      local s = find_scatter(loop).number
      script:section("Of the stores of loop %s to one element, only the last counts.", loop.name)
      script:call("arbitrate", s, loop.name)
      after = read_graph()
      assert(graph.can_spread(after.numbered[s].loops[loop.level]))
    end)
    and graph.loops_replacing(after, statements, depth, before)
end

return scans
