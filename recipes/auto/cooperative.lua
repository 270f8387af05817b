-- Schemes in which threads share out inner loops, and combine their results. One that does not suit
-- a kernel returns false.

local chip = require("auto.chip")
local graph = require("auto.graph")
local kernel = require("auto.kernel")
local lengths = require("auto.lengths")
local lists = require("auto.lists")
local times = require("auto.script").times

local cooperative = {}

local LIGHT = 60
-- With fewer iterations than this, a group of threads would wait more than it works.
local LEAST_SHARED = 64

-- Whether the loop carries updates of an element that moves with it, as in y[i + j]. The shares of
-- its threads would overlap, so they cannot be collected and combined.
function cooperative.slides(loop)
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
        and not cooperative.slides(loop)
        and (loop.trips or least) >= least
        and not (tonumber(loop.length) and graph.is_short(loop) and least == 1)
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

function cooperative.begin(k, loops, pattern, ...)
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
    return lists.all(lists.slice(k.inner, (lists.position(k.inner, loop) or 0) + 1), graph.is_short)
      and not lists.find(k.accesses, function(access)
        return graph.move(access, k.x) == 1 and (access.indirect or graph.move(access, loop) > 1)
      end)
  end
  local across = kernel.stride_cost(moving, k.x)
  return across > 0 and kernel.stride_cost(moving, loop) < across
end

-- The arrays of which several of `loops` visit the same elements, each in the same iteration, and
-- which the kernel reaches in no other way.
local function arrays_swept_again(k, loops)
  local first, again, others, unlike = {}, {}, k.statements, {}
  for _, loop in ipairs(loops) do
    others = lists.without(others, loop.statements)
    for _, access in ipairs(graph.accesses(loop.statements)) do
      local array = access.array
      -- The counters' names may differ from loop to loop.
      local offsets = access.subscripts:gsub("[%a_][%w_]*", "")
      local way = loop.bounds .. table.concat(access.strides, " ") .. offsets
      first[array] = first[array] or { loop = loop, way = way }
      again[#again + 1] = first[array].loop ~= loop and graph.varies(access, loop) and array or nil
      local is_alike = first[array].way == way and not (access.indirect or access.conditional)
      unlike[#unlike + 1] = not is_alike and array or nil
    end
  end
  unlike = lists.join(unlike, lists.pluck(graph.accesses(others), "array"))
  return lists.without(lists.join(again), unlike)
end

-- The inner loops to share out, the main statement's first, if memory runs along that.
function cooperative.row_loops(k, least)
  local loops = choose_loops(k, least or chip.WARP)
  return holds_main(k, loops[1]) and runs_along(k, loops[1]) and loops or nil
end

local function rows(k, may_widen)
  local loops = cooperative.row_loops(k)
  if not loops then
    return false
  end
  cooperative.begin(
    k,
    loops,
    "Neighbouring threads share out %s for one value of %s.",
    describe(loops),
    k.x.name
  )
  -- Lengths that are loaded from memory tend to be short, and so do the rows of a band.
  local is_band = loops[1].moving_start and loops[1].moving_end
  local is_short = loops[1].loaded or is_band or (loops[1].trips or 512) < 512
  local lanes, count = { 128, 32, 64, 256 }, { 2, 1, 4 }
  if is_short then
    lanes, count = { 8, 4, 16, 32 }, { 32, 16, 8 }
  elseif k.part then
    lanes, count = { 256, 512 }, { 1 }
  elseif #arrays_swept_again(k, loops) > 0 then
    -- With few rows under way, a later sweep finds its row in the cache.
    lanes, count = { 1024, 512 }, { 1 }
  end
  lanes, count = k:size("lanes", lanes), #count == 1 and 1 or k:size("groups", count, k.x)
  local blocks = k:tile_x(count)
  local lane = k:fresh("lane")
  local finish = distribute(k, loops, lanes, lane, may_widen)
  k:launch("rows", blocks, { lane, k.x.name })
  finish()
end

-- A constant limits the rows, so a thread has all its elements in flight at once, and keeps them
-- from one sweep to the next.
function cooperative.fitted_rows(k)
  local loops = cooperative.row_loops(k, k.version and 1 or chip.WARP)
  local is_flat = loops and lists.all(loops, function(loop)
    local inside = graph.loops_in(loop.statements, loop.level)
    local is_innermost = #inside == 0 or #inside == 1 and graph.is_short(inside[1])
    return loop.trips and graph.is_plain(loop) and #loop.follows == 0 and is_innermost
  end)
  if not is_flat or k.part then
    return false
  end
  local longest = math.max(table.unpack(lists.pluck(loops, "trips")))
  local kept = arrays_swept_again(k, loops)
  if longest > (#kept > 0 and 16384 or 1024) then
    return false
  end
  local text = "Neighbouring threads share out %s for one value of %s, all turns at once."
  cooperative.begin(k, loops, text, describe(loops), k.x.name)
  -- Registers for turns that a shorter row leaves empty cost occupancy.
  local turns = longest <= (#loops > 1 and 2048 or 128) and 16 or 32
  if longest <= 16 then
    turns = #loops > 1 and 4 or 8
  end
  turns = math.min(turns, math.max(4, 256 // k.bytes // math.max(#kept, 1)))
  local fewest = math.min(1024, lengths.power_of_two(longest / turns))
  local lanes = k:size("lanes", { fewest, fewest < 1024 and 2 * fewest or nil })
  local blocks = k:tile_x(math.min(math.max(1, 256 // fewest), k.x.trips or math.maxinteger))
  local lane, rounds = k:fresh("lane"), {}
  for at, loop in ipairs(loops) do
    local s = holds_main(k, loop) and k.s or graph.number_of(loop.statements)
    local name = k:tile(loop, lanes, "turn", { s = s, cyclic = true, tile = lane })
    rounds[at] = { s = s, name = name }
  end
  k:launch("rows", blocks, { lane, k.x.name })
  for _, array in ipairs(kept) do
    k.script:call("copy_to_registers", k.s, "ty", array)
  end
  for _, round in ipairs(rounds) do
    k:unroll(round.name, 0, round.s)
  end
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
  cooperative.begin(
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

-- The same where x may be short: half a cache line lies along it, and the rest along the sum.
function cooperative.narrow_columns(k)
  local loops = choose_loops(k, LEAST_SHARED)
  if not holds_main(k, loops[1]) or loops[1].loaded then
    return false
  end
  local text = "A few lanes lie along %s, and the other threads share out %s."
  cooperative.begin(k, loops, text, k.x.name, describe(loops))
  local lanes = math.min(lengths.power_of_two(math.min(k.x.typical or 64, 64)), 64 // k.bytes)
  local blocks, group = k:tile_x(lanes), k:fresh("group")
  local round = k:tile(loops[1], 256 // lanes, "round", { cyclic = true, tile = group })
  k:launch("columns", blocks, { k.x.name, group })
  if #graph.loops_in(loops[1].statements, loops[1].level) == 0 and k.main.cost <= LIGHT then
    k:unroll(round, k:size("unrolling", { 16, 8 }))
  end
end

-- Each point follows a ray through an image, in a direction that only the run can tell. A warp takes
-- a patch of rays and steps, whose reads lie close together in any direction.
function cooperative.rays(k)
  local step = #k.inner == 1 and k.inner[1]
  local read = step and #k.wide == 2 and lists.find(k.accesses, function(access)
    return lists.contains(access.counts, step.level)
      and lists.contains(access.counts, k.x.level)
      and lists.contains(access.uses, k:next_loop(k.x).level)
      and not (graph.varies(access, step) or k:is_written(access.array))
  end)
  if not read or k.is_ragged or step.loaded or choose_loops(k, LEAST_SHARED)[1] ~= step then
    return false
  end
  local text = "A warp takes a patch of %s and %s, whose reads of %s lie close together."
  cooperative.begin(k, { step }, text, k.x.name, step.name, read.array)
  local blocks, lane = k:tile_x(k:size("rays", { 64, 32 }, k.x)), k:fresh("lane")
  local round = k:tile(step, k:size("lanes", { 4, 8, 2 }), "round", { cyclic = true, tile = lane })
  k:launch("rays", blocks, { lane, k.x.name })
  k:unroll(round, k:size("unrolling", { k.main.cost <= 4 * LIGHT and 4 or 1, 2 }))
end

-- Lanes lie along the inner loop that is closest together in memory, and warps along the outermost.
function cooperative.block_each(k)
  local across, outermost = choose_loops(k, chip.WARP)[1], lists.find(k.inner, graph.is_long)
  local down = across ~= outermost and outermost or lists.find(k.inner, function(loop)
    return graph.is_long(loop) and loop ~= across
  end)
  local is_free = holds_main(k, across) and down and lists.all(k.inner, function(loop)
    return graph.can_spread(loop) and not cooperative.slides(loop)
  end)
  if not is_free then
    return false
  end
  local text = "A block takes one value of %s, and its threads share out %s."
  cooperative.begin(k, k.inner, text, k.x.name, describe({ down, across }))
  local blocks, lane, warp = lists.pluck(k.parallel, "name"), k:fresh("lane"), k:fresh("warp")
  k:arrange(blocks)
  -- The iterations that one part is dealt lie as far apart as there are parts.
  local rows = k.part and k.part.sum == down and { name = down.name, step = 1 } or down
  k:tile(rows, k:size("warps", { 16, 8, 32 }), "round", { cyclic = true, tile = warp })
  local round = k:tile(across, chip.WARP, "round", { cyclic = true, tile = lane })
  k:arrange(blocks, { warp, lane })
  k:launch("sums", blocks, { lane, warp })
  k:unroll(round, k:size("unrolling", { 4, 2, 8 }))
end

function cooperative.one_block(k)
  local loops = choose_loops(k, 8)
  if #loops == 0 then
    return false
  end
  local steps = k.main.loops[k.depth + 1].name
  local text = "The steps of loop %s are too small for a launch each, so one block shares out %s."
  cooperative.begin(k, loops, text, steps, describe(loops))
  local longest = lists.cheapest(loops, function(loop)
    return -(loop.trips or math.huge)
  end)
  local lane = k:fresh("lane")
  local finish = distribute(k, loops, k:size("threads", { 512, 256, 1024 }, longest), lane, false)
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
  if lists.find(k.parallel, cooperative.slides) then
    return false
  end
  local text = "Each block reduces a span of %s, and %s."
  local ending = combining == "tree" and "a second kernel combines the spans"
    or "adds it atomically"
  k:begin(combining, text, k.x.name, ending)
  local is_light = may_widen
    and k.is_chain
    and #k.x.statements == #k.statements
    and #k.inner == 0
    and k:cost() <= LIGHT
  local vector = is_light
      and kernel.is_contiguous(graph.accesses(k.statements), k.x)
      and not k.is_ragged
      and k.vector
    or 1
  local y, threads = k:next_loop(k.x), k:size("threads", { 256, 512, 1024 }, k.x)
  local short = lists.pluck(lists.without(k.parallel, k.wide), "name")
  local blocks, round = lists.without(k:other_loops(k.x, y), short), y and y.name
  local rounds = y and { 16, 8, 32 } or #k.statements > 1 and { 4, 8, 16 } or { 32, 8, 16, 64 }
  rounds = lists.all(k.inner, graph.is_short) and k:size("rounds", rounds, y) or 1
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

function cooperative.line_total(k)
  return #k.wide == 1 and total(k, "tree", true) ~= false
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
