-- Schemes for inner loops whose lengths are loaded from memory. One that does not suit a kernel
-- returns false.

local chip = require("auto.chip")
local cooperative = require("auto.cooperative")
local graph = require("auto.graph")
local lengths = require("auto.lengths")
local lists = require("auto.lists")
local nest = require("core.nest")
local times = require("auto.script").times

local ragged = {}

-- A statement that costs more is not worth repeating in a thread's code.
local LIGHT = 120
-- One that costs more takes too long to compile for slots as well.
local SLIGHT = 30
-- With so many terms, or rows where the host cannot count those, a launch takes little of the time.
local MANY_TERMS, MANY_ROWS = 4000000, 262144

-- Whether the loop's own counter is in the access's subscript, and not only what it looks up.
function ragged.runs_along(access, loop)
  return graph.move(access, loop) == 1 or lists.contains(access.counts, loop.level)
end

-- The innermost loop, if its length is loaded and neighbouring threads can share it out.
local function find_run(k)
  local run = (cooperative.row_loops(k) or {})[1]
  local is_light = run and k.is_chain and k.main.cost <= LIGHT and #run.statements == 1
  return is_light and run.loaded and run == k.inner[#k.inner] and run or nil
end

-- A loop around `run` that could run in parallel, if only its length were not loaded.
local function find_companion(k, run)
  local dependences = graph.within(k.statements, k.depth)
  return lists.find(graph.band(k.statements, k.depth), function(loop)
    return loop.loaded
      and loop.level < run.level
      and lists.contains(k.inner, loop)
      and lists.all(dependences, function(dependence)
        return not graph.crosses(dependence, loop)
          or (dependence.reducible and dependence.indirect)
      end)
  end)
end

-- Whether what the run reads is partly the same for all iterations of `loop`.
local function shares_reads(k, loop, run)
  return lists.find(k.accesses, function(access)
    return not access.writes and graph.follows(access, run) and not graph.follows(access, loop)
  end) ~= nil
end

-- Lays lanes along `run`, each with several turns in flight. Returns the three loops.
local function lay_lanes(k, run, lanes, turns)
  local chunk, lane = k:tile(run, times(lanes, turns), "chunk"), k:fresh("lane")
  return chunk, lane, k:tile(run, lanes, "turn", { cyclic = true, tile = lane })
end

-- A product whose sum goes through a list of short runs, which are the same for all values of x.
function ragged.tiled_runs(k)
  local run = find_run(k)
  local companion = run and #k.inner == 3 and find_companion(k, run)
  local list = companion and companion == k.inner[1] and k.inner[2]
  local is_product = list and shares_reads(k, k.x, run) and shares_reads(k, companion, run)
  if not (is_product and graph.can_spread(list)) then
    return false
  end
  local text = "Warps share out loop %s, and a few lanes loop %s. The other lanes lie along %s, "
    .. "and a thread keeps its sums for several values of that and of %s in registers."
  cooperative.begin(k, { run }, text, list.name, run.name, k.x.name, companion.name)
  k:reduce(companion)
  local lanes, rows = 4, chip.WARP // 4
  local blocks = k:tile_x(rows * math.max(1, math.min(4, 32 // k.bytes)))
  local point = k:tile(k.x, rows, "point", { cyclic = true })
  local batch = k:tile(companion, k:size("batch", { 9, 8, 4 }), "batch")
  local round = k:tile(list, k:size("warps", { 4, 3, 6 }), "round", { cyclic = true })
  -- A lane takes consecutive points, so only its first read of each waits for memory.
  local lane = { name = k:tile(run, k:size("points", { 4, 3, 2 }), "lane"), step = 1 }
  local turn = k:tile(lane, lanes, "turn", { cyclic = true })
  local tile = { run.name, companion.name, point }
  k:arrange(blocks, { batch, list.name, k.x.name, lane.name, round, turn }, tile)
  k:launch("runs", blocks, { lane.name, k.x.name, list.name })
  k.script:call("launch_bounds", k.name, k:size("resident", { 2, 3 }))
  for _, name in ipairs({ point, companion.name, run.name }) do
    k:unroll(name, 0)
  end
end

-- The parallel loop along which each step of a loaded loop fetches a row, as in a product of a
-- sparse and a dense matrix.
function ragged.find_dense_rows(k)
  local is_plain = #k.parallel == 2 and #k.inner == 1 and k.is_chain and not k.is_ragged
  if not (is_plain and k.inner[1].loaded and k.main.cost <= LIGHT) then
    return nil
  end
  return lists.find(k.parallel, function(x)
    return lists.find(k.accesses, function(access)
      return access.indirect and graph.move(access, x) == 1
    end) and lists.all(k.accesses, function(access)
      return graph.move(access, x) <= 1 and not (access.indirect and access.writes)
    end)
  end)
end

function ragged.dense_rows(k)
  local x = ragged.find_dense_rows(k)
  if not x or (x.trips or k.vector) < k.vector then
    return false
  end
  local y, run = lists.without(k.parallel, { x })[1], k.inner[1]
  local text = "A few lanes take one value of %s, each with a vector along %s and turns of %s."
  k:begin(nil, text, y.name, x.name, run.name)
  local lanes = lengths.power_of_two(math.min(8, (x.trips or math.huge) / k.vector))
  local blocks = {
    k:tile(y, k:size("groups", { 128 // lanes, 256 // lanes }, y), "block"),
    k:tile(x, lanes * k.vector, "block"),
  }
  local lane = k:tile(x, k.vector, "lane")
  k:arrange(blocks, { y.name, lane })
  local chunk = k:tile(run, k:size("turns", { 4, 8, 2 }), "chunk")
  k:arrange(blocks, { y.name, lane, chunk, run.name, x.name })
  k:launch("rows", blocks, { lane, y.name })
  k:hold_accumulators(chunk)
  k.script:call("vectorize", k.s, x.name)
  k:unroll(run.name, 0)
  k:vectorize_results(x)
end

-- Whether all inner loops may be shared out, and the outermost is loaded.
function ragged.can_share(k)
  return find_run(k) ~= nil
    and k.inner[1].loaded
    and lists.all(k.inner, function(loop)
      return graph.can_spread(loop)
        and not cooperative.slides(loop)
        and not graph.is_ragged(loop, k.depth)
    end)
    and #k.inner[1].statements == 1
end

-- Nested loaded loops make a patch, which gets a warp.
function ragged.patches(k)
  if #k.inner < 2 or not ragged.can_share(k) then
    return false
  end
  local run, across = k.inner[#k.inner], k.inner[#k.inner - 1]
  local text = "A warp shares out loops %s and %s for one value of %s."
  cooperative.begin(k, { run, across }, text, across.name, run.name, k.x.name)
  local blocks, row = k:tile_x(k:size("groups", { 2, 4, 1 }, k.x)), k:fresh("row")
  k:tile(across, k:size("rows", { 8, 4, 16 }), "round", { cyclic = true, tile = row })
  local _, lane, turn = lay_lanes(k, run, 8, k:size("turns", { 4, 2, 8 }))
  k:launch("patches", blocks, { lane, row, k.x.name })
  k:unroll(turn, 0)
end

-- Few patches or rows, each of which is distributed over `count` blocks.
local function among_blocks(k, count)
  if not ragged.can_share(k) then
    return false
  end
  local first, run = k.inner[1], k.inner[#k.inner]
  local across = k.inner[#k.inner - 1]
  local text = "Several blocks share out loop %s for one value of %s."
  cooperative.begin(k, k.inner, text, first.name, k.x.name)
  local row = across and k:fresh("row")
  local round = across and k:tile(across, 8, "group", { tile = row })
  local turns = k:size("turns", { 4, 2, 8 })
  local chunk, lane, turn = lay_lanes(k, run, across and chip.WARP or 256, turns)
  local cycle = #k.inner > 2 and first or { name = round or chunk, step = 1 }
  k:tile(cycle, k:size("parts", { count, 2 * count }), "round", { cyclic = true })
  k:launch("patches", lists.join(k:other_loops(), { cycle.name }), { lane, row })
  k:unroll(turn, 0)
end

function ragged.among_blocks(count)
  return function(k)
    return among_blocks(k, count)
  end
end

-- An array that holds the rows end to end, and whose declared size tells the host their total.
function ragged.find_packed(k)
  return lists.find(k.accesses, function(access)
    return access.declared
      and access.declared ~= k.x.length
      and ragged.runs_along(access, k.inner[1])
  end)
end

local function is_plain_sum(k, run)
  local is_alone = #k.inner == 1 and #k.parallel == 1 and #run.carries > 0 and run.step == 1
  return is_alone and (k.x.trips or math.huge) >= 1024
end

-- The sizes at which a further launch costs little: true, false or a condition.
local function test_for_slots(k)
  local run = find_run(k)
  if not (run and k.kind == "grid" and is_plain_sum(k, run) and k.main.cost <= SLIGHT) then
    return false
  end
  local total = (ragged.find_packed(k) or {}).declared
  local typical = total and lengths.evaluate(total, k.context.typical)
  local terms = total and { length = total, typical = typical }
  return lengths.at_least({ terms or k.x }, terms and MANY_TERMS or MANY_ROWS)
end

-- Gives the tails two kernels of their own, one for pieces of the longest and one for the rest, so
-- that the usual rows pay nothing for them. The second also finishes all rows, from `after` on.
local function move_tails_out(k, run, tail, after, test)
  local first = nest.count()
  k.script:comment("The longest rows are summed ahead, in pieces that get a warp each.")
  local slots = k.script:tunable("slots", { 16384, 8192, 4096 })
  k.script:call("share_long_rows", tail, run.name, slots, test ~= true and test or nil)
  local own = k:read_again(first + 1)
  own.origins = {}
  local slot_block = own:tile(own.x, 4, "block")
  local _, lane, turn = lay_lanes(own, own.inner[1], chip.WARP, 8)
  own:launch("pieces", { slot_block }, { lane, own.x.name })
  own:unroll(turn, 0)

  k.script:comment("A later kernel takes what is left of the long rows, with a block for each.")
  k.script:call("distribute", { graph.number_of(k.statements), tail }, k.x.name)
  local threads, member = k.script:tunable("tail_threads", { 64, 128, 256 }), k:fresh("member")
  local block = k:tile(k.x, threads, "group", { s = tail })
  if after then
    k.script:call("distribute", { tail, after }, k.x.name)
    k.script:call("rename_index", after, k.x.name, member)
  end
  k:tile(run, times(8, threads), "chunk", { s = tail })
  turn = k:tile(run, threads, "turn", { s = tail, cyclic = true, tile = member })
  local share = { name = k.innermost(first + 2), step = 1 }
  k:tile(share, threads, "turn", { s = first + 2, cyclic = true, tile = member })
  local mapping = { block = { block }, thread = { member } }
  k.script:call("cudaize", tail, k:choose_name("tails"), k.context.sizes, mapping)
  k:unroll(turn, 0, tail)
end

-- Moves what lies beyond the first `length` iterations of `run` to a statement of its own. Returns
-- that, and the one that follows it, if there is any.
local function split_off_tails(k, run, length)
  local tail = nest.count()
  k.script:comment("A whole block takes the rest of a longer row.")
  k.script:call("split", k.s, run.name, ("%s < %d"):format(run.name, length))
  return tail, graph.number_of(lists.slice(k.statements, lists.position(k.statements, k.main) + 1))
end

-- With `slot_test`, the longest rows go to slots at the sizes that pass it.
local function rows(k, lanes, turns, groups, count, longest, slot_test)
  local run = find_run(k)
  if not run then
    return false
  end
  local text = "A few lanes share out loop %s for one value of %s, several turns at a time."
  cooperative.begin(k, { run }, text, run.name, k.x.name)
  local companion = find_companion(k, run)
  if companion then
    k:reduce(companion)
    lanes, turns, groups, count = { 4, 8, 16 }, { 4, 2, 1 }, { 32, 16, 8 }, nil
  end
  lanes, groups = k:size("lanes", lanes), k:size("groups", groups, k.x)
  -- A group takes consecutive rows, so it finds their limits in the cache.
  count = count and (k.x.trips or math.huge) >= 1024 and k:size("rows", count)
  local tail, after
  if is_plain_sum(k, run) then
    tail, after = split_off_tails(k, run, longest)
  end
  if slot_test then
    move_tails_out(k, run, tail, after, slot_test)
    tail, after = nil, nil
  end
  local blocks = k:tile_x(times(groups, count or 1))
  if tail then
    k.script:call("distribute", { graph.number_of(k.statements), tail, after }, k.x.name)
  end
  local group = count and k:tile(k.x, count, "group") or k.x.name
  if after and count then
    k:tile(k.x, count, "group", { s = after })
  end
  local chunk, lane, turn = lay_lanes(k, run, lanes, k:size("turns", turns))
  if tail then
    k.script:call("rename_index", tail, k.x.name, k:fresh("row"))
    local tail_turns = k:size("tail_turns", { 4, 8 })
    k:tile(run, times(tail_turns, groups, lanes), "chunk", { s = tail })
    k:tile(run, times(groups, lanes), "turn", { s = tail, cyclic = true })
    local names = { l1_control = group, l1_tile = lane }
    k.script:call("tile_by_index", tail, { run.name }, { lanes }, names)
    k:unroll(turn, 0, tail)
  end
  if companion then
    k.script:comment("Several values of %s go together, and share what they read.", companion.name)
    local batch, order = k:tile(companion, k:size("batch", { 8, 4, 12 }), "batch"), {}
    for _, loop in ipairs(lists.without(k.inner, { run })) do
      order[#order + 1] = loop == companion and batch or loop.name
    end
    k:arrange(blocks, { group }, order, { chunk, lane, turn, companion.name })
  end
  k:launch("rows", blocks, { lane, group })
  if companion then
    k:unroll(companion.name, 0)
  end
  k:unroll(turn, 0)
end

-- Data-dependent trip counts tend to be short, so few lanes share a loop, each with several loads
-- in flight.
function ragged.rows(k)
  return rows(k, { 8, 4, 16 }, { 7, 6, 4, 3 }, { 32, 64, 16 }, { 4, 2, 1 }, 1024)
end

function ragged.short_rows(k)
  return rows(k, { 1, 2, 4 }, { 8, 4, 2 }, { 128, 64, 256 }, nil, 128)
end

-- With other kernels for the long rows, the lanes of a row can give up early. That takes a third
-- more time where no row is long, so it is for recipes that ask.
function ragged.uneven_rows(k)
  local test = k.context.uneven_rows == true and test_for_slots(k)
  return test and rows(k, { 8, 4, 16 }, { 7, 6, 4, 3 }, { 32, 64, 16 }, { 4, 2, 1 }, 448, test)
end

-- Rows that are short on average are often those of a graph, in which a few are very long.
function ragged.uneven_short_rows(k)
  local test = k.context.uneven_rows ~= false and test_for_slots(k)
  return test and rows(k, { 1, 2, 4 }, { 8, 4, 2 }, { 128, 64, 256 }, nil, 64, test)
end

return ragged
