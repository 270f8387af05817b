-- Schemes in which threads share out inner loops, and combine their results. One that does not suit
-- a kernel returns false.

local chip = require("auto.chip")
local graph = require("auto.graph")
local kernel = require("auto.kernel")
local lists = require("auto.lists")
local times = require("auto.script").times

local cooperative = {}

local LIGHT = 60
-- With fewer iterations than this, a group of threads would wait more than it works.
local LEAST_SHARED = 64

-- Whether the loop carries updates of an element that moves with it, as in y[i + j]. The shares of
-- its threads would overlap, so they cannot be collected and combined.
local function slides(loop)
  return lists.find(loop.carries, function(dependence)
    return lists.all(dependence.source.accesses, function(access)
      return not access.writes or (graph.varies(access, loop) and not access.indirect)
    end)
  end) ~= nil
end

-- One inner loop for each statement that has one to share out, the main statement choosing first.
local function choose_loops(k, least)
  local chosen = {}
  for _, statement in ipairs(lists.join({ k.main }, k.statements)) do
    local own = lists.without(lists.slice(statement.loops, k.depth + 1), k.parallel)
    local free = lists.filter(own, function(loop)
      local inside = graph.loops_in(loop.statements, 0)
      return graph.can_spread(loop)
        and not slides(loop)
        and (loop.trips or least) >= least
        and graph.number_of(loop.statements)
        and #lists.without(chosen, inside) == #chosen
    end)
    chosen[#chosen + 1] = lists.cheapest(free, function(loop)
      return kernel.stride_cost(graph.accesses({ statement }), loop)
    end)
  end
  return chosen
end

local function holds_main(k, loop)
  return loop and lists.contains(loop.statements, k.main)
end

-- Permits the updates that `loop` and the inner loops around it carry, so that each thread can
-- collect over all of them.
local function permit(k, loop)
  for _, around in ipairs(lists.slice(loop.statements[1].loops, k.depth + 1, loop.level)) do
    if #loop.carries > 0 and graph.can_spread(around) then
      k:reduce(around)
    end
  end
end

-- Distributes the iterations of each loop cyclically over `size` threads, whose loop is named
-- `member`. Returns what is to be done once the kernel is mapped.
local function distribute(k, loops, size, member, may_widen)
  local later = {}
  for _, loop in ipairs(loops) do
    local s = holds_main(k, loop) and k.s or graph.number_of(loop.statements)
    local deeper = lists.without(graph.loops_in(loop.statements, loop.level), k.parallel)
    local is_innermost = #loop.statements == 1 and #deeper == 0
    local is_light = is_innermost and loop.statements[1].cost <= LIGHT
    local is_wide = may_widen
      and is_light
      and k.vector > 1
      and not loop.loaded
      and #loop.follows == 0
    local round
    if is_wide and kernel.is_contiguous(graph.accesses(loop.statements), loop) then
      local group = { name = k:tile(loop, k.vector, "group", { s = s }), step = 1 }
      round = k:tile(group, size, "round", { s = s, cyclic = true, tile = member })
      later[#later + 1] = { "vectorize", s, loop.name }
    else
      round = k:tile(loop, size, "round", { s = s, cyclic = true, tile = member })
    end
    if is_light and not loop.loaded and not loop.trips then
      later[#later + 1] = { "unroll", s, round, k:size("unrolling", { 4, 2, 8 }), { jam = false } }
    end
  end
  return function()
    for _, call in ipairs(later) do
      k.script:call(table.unpack(call))
    end
  end
end

local function begin(k, loops, pattern, ...)
  k:begin(nil, pattern, ...)
  for _, loop in ipairs(loops) do
    permit(k, loop)
  end
end

local function describe(loops)
  local names = lists.join(lists.pluck(loops, "name"))
  return (#names > 1 and "loops " or "loop ") .. table.concat(names, ", ")
end

-- Whether memory is closer together along `loop` than along x.
local function runs_along(k, loop)
  local moving = lists.filter(k.accesses, function(access)
    return graph.varies(access, loop)
  end)
  if loop.loaded then
    return loop == k.inner[#k.inner]
      and not lists.find(k.accesses, function(access)
        return graph.move(access, k.x) == 1 and access.indirect
      end)
  end
  local across = kernel.stride_cost(moving, k.x)
  return across > 0 and kernel.stride_cost(moving, loop) < across
end

local function rows(k, may_widen)
  local loops = choose_loops(k, chip.WARP)
  if not holds_main(k, loops[1]) or not runs_along(k, loops[1]) then
    return false
  end
  begin(
    k,
    loops,
    "Neighbouring threads share out %s for one value of %s.",
    describe(loops),
    k.x.name
  )
  -- Lengths that are loaded from memory tend to be short.
  local is_short = loops[1].loaded or (loops[1].trips or 512) < 512
  local lanes = k:size("lanes", is_short and { 8, 4, 16, 32 } or { 128, 32, 64, 256 })
  local count = k:size("teams", is_short and { 32, 16, 8 } or { 2, 1, 4 }, k.x)
  local blocks = k:tile_x(count)
  local lane = k:fresh("lane")
  local finish = distribute(k, loops, lanes, lane, may_widen)
  k:launch("rows", blocks, { lane, k.x.name })
  finish()
end

-- A loop around `shared` that could run in parallel, if only its length were not loaded.
local function find_companion(k, shared)
  local dependences = graph.within(k.statements, k.depth)
  return lists.find(graph.band(k.statements, k.depth), function(loop)
    return loop.loaded
      and loop.level < shared.level
      and lists.contains(k.inner, loop)
      and lists.all(dependences, function(dependence)
        return not graph.crosses(dependence, loop)
          or (dependence.reducible and dependence.indirect)
      end)
  end)
end

-- Data-dependent trip counts tend to be short, so few lanes share a loop, each with several loads
-- in flight.
function cooperative.ragged_rows(k)
  local shared = choose_loops(k, chip.WARP)[1]
  if not (k.is_chain and holds_main(k, shared) and shared.loaded and runs_along(k, shared)) then
    return false
  elseif k.main.cost > 2 * LIGHT or #shared.statements > 1 then
    return false
  end
  local text = "A few lanes share out loop %s for one value of %s, several turns at a time."
  begin(k, { shared }, text, shared.name, k.x.name)
  local companion = find_companion(k, shared)
  local lanes = k:size("lanes", companion and { 4, 8, 16 } or { 8, 4, 16 })
  if companion then
    k:reduce(companion)
  end
  local blocks = k:tile_x(k:size("teams", companion and { 32, 16, 8 } or { 32, 64, 16 }, k.x))
  local turns = k:size("turns", companion and { 4, 2, 1 } or { 6, 4, 3 })
  local chunk, lane = k:tile(shared, times(lanes, turns), "chunk"), k:fresh("lane")
  local turn = k:tile(shared, lanes, "turn", { cyclic = true, tile = lane })
  if companion then
    k.script:comment("Several values of %s go together, and share what they read.", companion.name)
    local batch, order = k:tile(companion, k:size("batch", { 8, 4, 12 }), "batch"), {}
    for _, loop in ipairs(lists.without(k.inner, { shared })) do
      order[#order + 1] = loop == companion and batch or loop.name
    end
    k:arrange(blocks, { k.x.name }, order, { chunk, lane, turn, companion.name })
  end
  k:launch("rows", blocks, { lane, k.x.name })
  if companion then
    k:unroll(companion.name, 0)
  end
  k:unroll(turn, 0)
end

function cooperative.wide_rows(k)
  return rows(k, true)
end

function cooperative.rows(k)
  return rows(k, false)
end

-- One parallel loop may not fill the GPU, so the warps of a block share out an inner one.
function cooperative.columns(k)
  local loops = choose_loops(k, LEAST_SHARED)
  if #k.wide > 1 or not holds_main(k, loops[1]) or loops[1].loaded then
    return false
  end
  begin(
    k,
    loops,
    "A lane takes one value of %s, and the warps share out %s.",
    k.x.name,
    describe(loops)
  )
  local blocks = k:tile_x(chip.WARP)
  local warp = k:fresh("warp")
  local finish = distribute(k, loops, k:size("warps", { 16, 8, 32 }), warp, false)
  k:launch("columns", blocks, { k.x.name, warp })
  finish()
end

function cooperative.one_block(k)
  local loops = choose_loops(k, 8)
  if #loops == 0 then
    return false
  end
  local steps = k.main.loops[k.depth + 1].name
  local text = "The steps of loop %s are too small for a launch each, so one block shares out %s."
  begin(k, loops, text, steps, describe(loops))
  local longest = lists.cheapest(loops, function(loop)
    return -(loop.trips or math.huge)
  end)
  local lane = k:fresh("lane")
  local finish = distribute(k, loops, k:size("team", { 512, 256, 1024 }, longest), lane, false)
  local s = holds_main(k, loops[1]) and k.s or graph.number_of(loops[1].statements)
  k.script:call(
    "cudaize",
    s,
    k:choose_name("steps"),
    k.context.sizes,
    { block = {}, thread = { lane } }
  )
  finish()
end

local function total(k, combining, may_widen)
  if lists.find(k.parallel, slides) then
    return false
  end
  local text = "Each block reduces a span of %s, and %s."
  local ending = combining == "tree" and "a second kernel combines the spans"
    or "adds it atomically"
  k:begin(combining, text, k.x.name, ending)
  local is_light = may_widen and #k.statements == 1 and #k.inner == 0 and k.main.cost <= LIGHT
  local vector = is_light
      and kernel.is_contiguous(k.accesses, k.x)
      and not k.is_ragged
      and k.vector
    or 1
  local y, threads = k:next_loop(k.x), k:size("threads", { 256, 512, 1024 }, k.x)
  local short = lists.pluck(lists.without(k.parallel, k.wide), "name")
  local blocks, round = lists.without(k:other_loops(k.x, y), short), y and y.name
  local rounds = #k.inner == 0 and k:size("rounds", y and { 16, 8, 32 } or { 32, 8, 16, 64 }, y)
    or 1
  blocks[#blocks + 1] = y and k:tile(y, rounds, "block")
  blocks[#blocks + 1] = k:tile(k.x, times(threads, vector, y and 1 or rounds), "block")
  local lane = vector > 1 and { name = k:tile(k.x, vector, "thread"), step = 1 } or k.x
  round = round or k:tile(lane, threads, "round", { cyclic = true })
  k:arrange(blocks, { lane.name, round })
  k:launch("total", blocks, { lane.name })
  if vector > 1 and kernel.innermost(k.s) == k.x.name then
    k.script:call("vectorize", k.s, k.x.name)
    k:unroll(round, k:size("unrolling", { 4, 2, 8 }))
  end
end

function cooperative.wide_total(k)
  return total(k, "tree", true)
end

function cooperative.total(k)
  return total(k, "tree", false)
end

function cooperative.atomic_total(k)
  return total(k, "atomic", false)
end

function cooperative.atomic_updates(k)
  k:begin("atomic", "A thread takes one value of %s, and updates the result atomically.", k.x.name)
  k:launch("updates", k:tile_x(k:size("threads", { 256, 512, 1024 }, k.x)), { k.x.name })
end

return cooperative
