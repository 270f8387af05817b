-- Turns a factorisation that finishes one row at a time into one that eliminates by pivots. Each
-- step then updates the whole of the remaining matrix at once, and every sum keeps its order.

local graph = require("auto.graph")
local lists = require("auto.lists")
local partition = require("auto.partition")

local pivots = {}

local MOST_STATEMENTS = 8
local MOST_ATTEMPTS = 8

-- The loops that could count a statement's pivots, the likeliest first. For a sum that is the loop
-- along which it accumulates.
local function candidates_of(statement, depth)
  local loops = lists.slice(statement.loops, depth + 1)
  local summed = lists.filter(loops, function(loop)
    return not lists.find(statement.accesses, function(access)
      return access.writes and graph.varies(access, loop)
    end)
  end)
  if #summed > 0 then
    return summed
  end
  table.sort(loops, function(first, second)
    return first.level > second.level
  end)
  return loops
end

-- The choice of one candidate for each statement that has this number, from 0.
local function choose(candidates, number)
  local chosen = {}
  for at, loops in ipairs(candidates) do
    chosen[at], number = loops[number % #loops + 1], number // #loops
  end
  return number == 0 and chosen
end

local function put_outermost(script, statements, depth, members, chosen)
  local numbers, pivot = lists.pluck(members, "number"), graph.fresh_name(statements, "pivot")
  local outer = graph.outer_names(statements, depth)
  script:section("Eliminating by pivots leaves two parallel loops in each step.")
  script:call("distribute", lists.pluck(statements, "number"), statements[1].loops[depth + 1].name)
  for at, s in ipairs(numbers) do
    script:call("rename_index", s, chosen[at].name, pivot)
    if chosen[at].level > depth + 1 then
      script:call("permute", s, lists.join(outer, { pivot }))
    end
  end
  script:call("fuse", numbers, pivot)
end

-- The statements that wait for another. The rest only prepare, and can run before all steps.
local function waiting_among(statements, depth)
  local dependences = graph.within(statements, depth)
  return lists.filter(statements, function(statement)
    return lists.find(dependences, function(dependence)
      return dependence.sink == statement and dependence.source ~= statement
    end)
  end)
end

-- Replaces the loop at level `depth + 1` by one over pivots. Returns a statement of each new loop.
function pivots.exchange(script, statements, depth, read_graph)
  local main, candidates = graph.main_of(statements), {}
  local is_suited = #statements >= 2
    and #statements <= MOST_STATEMENTS
    and #lists.pluck(statements, "number") == #statements
    and #lists.filter(lists.slice(main.loops, depth + 1), graph.is_long) >= 3
    and lists.all(graph.loops_in(statements, depth), graph.is_plain)
    and lists.find(main.loops, function(loop)
      return graph.is_ragged(loop, depth)
    end)
  if not is_suited or partition.most_parallel(statements, depth + 1, main) > 1 then
    return nil
  end
  local members = waiting_among(statements, depth)
  for at, statement in ipairs(members) do
    candidates[at] = candidates_of(statement, depth)
  end
  for attempt = 0, MOST_ATTEMPTS - 1 do
    local chosen = choose(candidates, attempt)
    local is_done = chosen
      and script:try(function()
        put_outermost(script, statements, depth, members, chosen)
        assert(native.violations() == 0)
        local subject = read_graph(main.number).numbered[main.number]
        local step = subject.loops[depth + 1].statements
        assert(partition.most_parallel(step, depth + 1, subject) > 1)
      end)
    if is_done then
      return lists.pluck(lists.join(lists.without(statements, members), { members[1] }), "number")
    end
  end
end

return pivots
