-- Frees the loops of a nest that only its working in place keeps sequential.

local graph = require("auto.graph")
local lists = require("auto.lists")
local nest = require("core.nest")
local partition = require("auto.partition")

local inplace = {}

-- A copy is not worth making for a loop with fewer iterations.
local LEAST_TRIPS = 64
-- Each cell that a term goes to costs a sweep: its own, and a neighbour in each of three directions.
local MOST_CELLS = 4

local function is_long_and_plain(loop)
  return graph.is_plain(loop) and (loop.trips or LEAST_TRIPS) >= LEAST_TRIPS
end

local function count_parallel(statements, depth)
  return #lists.filter(graph.parallel_loops(statements, depth), graph.is_long)
end

-- The arrays whose overwriting is all that keeps `loop` sequential.
local function overwritten_in(loop)
  local arrays = {}
  for _, dependence in ipairs(loop.carries) do
    if not dependence.reducible then
      if not dependence.anti or dependence.indirect or dependence.temporary then
        return {}
      end
      arrays = lists.join(arrays, { dependence.array })
    end
  end
  return arrays
end

-- A copy pays if there is no other parallelism, or if a sum reads each element many times.
function inplace.snapshot(script, statements, depth, read_graph)
  local main, band = graph.main_of(statements), graph.band(statements, depth)
  local parallel = count_parallel(statements, depth)
  local blocked = lists.find(band, function(loop)
    return is_long_and_plain(loop) and #overwritten_in(loop) > 0
  end)
  local has_sum = lists.find(lists.slice(main.loops, depth + 1), function(loop)
    return is_long_and_plain(loop) and #loop.carries > 0 and graph.can_spread(loop)
  end)
  if not blocked or parallel > (has_sum and 1 or 0) or #band[1].carries > 0 and blocked ~= band[1] then
    return nil
  end
  local before, after = nest.count(), nil
  return script:try(function()
    script:section("Loop %s only overwrites what it has read, so it can read a copy.", blocked.name)
    for _, array in ipairs(overwritten_in(blocked)) do
      script:call("snapshot", main.number, band[1].name, array)
    end
    after = read_graph()
    assert(graph.can_spread(after.numbered[main.number].loops[blocked.level]))
  end) and graph.loops_replacing(after, statements, depth, before)
end

-- The loops deeper than `depth` that a store of the statement sums over, by name.
local function summed_loops(statement, store, depth)
  local loops = lists.filter(lists.slice(statement.loops, depth + 1), function(loop)
    return not graph.varies(store, loop)
  end)
  return table.concat(lists.pluck(loops, "name"), " ")
end

-- One statement that sums along different loops, as for both triangles of a symmetric matrix, is
-- two products.
function inplace.extract(script, statements, depth, read_graph)
  local main = graph.main_of(statements)
  local stores = lists.filter(main.accesses, function(access)
    return access.writes and not access.indirect
  end)
  local loops = lists.slice(main.loops, depth + 1)
  if #stores ~= 2 or #lists.filter(loops, is_long_and_plain) < 3 then
    return nil
  end
  local first, second = summed_loops(main, stores[1], depth), summed_loops(main, stores[2], depth)
  if first == second or first == "" or second == "" then
    return nil
  end
  local moved = first == loops[#loops].name and stores[2] or stores[1]
  local before, after = nest.count(), nil
  return not moved.temporary and script:try(function()
    script:section("The sums into %s and %s are products apart.", stores[1].array, stores[2].array)
    script:call("extract", main.number, loops[1].name, moved.array)
    after = read_graph()
    local subject = after.numbered[main.number]
    assert(partition.most_parallel(subject.loops[depth + 1].statements, depth, subject) > 1)
  end) and graph.loops_replacing(after, statements, depth, before)
end

-- Whether the statement adds to an element that moves with `inner`, and to one that stays.
local function adds_to_both(statement, outer, inner)
  local sums = {}
  for _, access in ipairs(statement.accesses) do
    if access.writes and access.update and not access.indirect then
      local moves = graph.varies(access, inner)
      sums[moves] = sums[moves] or moves ~= graph.varies(access, outer)
    end
  end
  return sums[true] and sums[false]
end

-- Gives statement `s`, which has left its loops, its own copies of the local variables that it
-- reads, and joins it with what computes them. An array goes first, as the others may need it.
local function compute_again(script, s, loops, read_graph)
  local first, locals = nest.count(), {}
  for _, is_scalar in ipairs({ false, true }) do
    for _, access in ipairs(read_graph(s).numbered[s].accesses) do
      local is_due = access.temporary and not access.update and access.scalar == is_scalar
      locals = lists.join(locals, { is_due and not access.writes and access.array or nil })
    end
  end
  for _, array in ipairs(locals) do
    script:call("recompute", s, loops[1].name, array)
  end
  local members = {}
  for number = first, nest.count() - 1 do
    members[#members + 1] = number
  end
  for _, loop in ipairs(#members > 0 and loops or {}) do
    script:call("fuse", lists.join(members, { s }), loop.name)
  end
end

-- A triangle of pairs that adds each term to both of its points is two sums, each of which has a
-- parallel loop. Computing a term twice is far cheaper than adding it atomically.
function inplace.both_ends(script, statements, depth, read_graph)
  local outer, inner = table.unpack(graph.main_of(statements).loops, depth + 1)
  local is_free = inner
    and lists.contains(inner.follows, outer.level)
    and lists.all({ outer, inner }, function(loop)
      return is_long_and_plain(loop) and graph.can_spread(loop)
    end)
    and lists.all(graph.loops_in(inner.statements, inner.level), graph.is_short)
  local subject = is_free and lists.find(inner.statements, function(statement)
    return statement.number and adds_to_both(statement, outer, inner)
  end)
  local before, after = nest.count(), nil
  return subject and script:try(function()
    script:section("The sums along %s and along %s run apart.", inner.name, outer.name)
    script:call("reduce", subject.number, outer.name)
    script:call("extract", subject.number, outer.name)
    if #inner.statements > 1 then
      compute_again(script, before, { outer, inner }, read_graph)
    end
    after = read_graph()
  end) and graph.loops_replacing(after, statements, depth, before)
end

-- The one distance between the updates that cross the band, if each moves with all its loops.
local function find_face(statements, band, depth)
  local crossing = lists.filter(graph.within(statements, depth), function(dependence)
    return dependence.level <= depth + #band
  end)
  local subject = crossing[1] and crossing[1].source
  local is_face = subject and lists.all(crossing, function(dependence)
    return dependence.update
      and not (dependence.indirect or dependence.temporary)
      and dependence.source == subject
      and dependence.sink == subject
      and lists.all(subject.loops, function(loop)
        return dependence.least[loop.level] == dependence.most[loop.level]
      end)
  end)
  return is_face and subject.number and subject, crossing
end

-- The flux through a face goes to the cells on both sides, as in `du[i] -= f; du[i + 1] += f`. Each
-- cell can as well compute the fluxes through its own faces, and add them in the C's order.
function inplace.faces(script, statements, depth, read_graph)
  local band = graph.band(statements, depth)
  local subject, crossing = find_face(statements, band, depth)
  local is_sweep = subject
    and lists.all(band, graph.is_plain)
    and lists.all(graph.loops_in(statements, depth + #band), graph.is_short)
    and lists.find(band, is_long_and_plain)
    -- Where every loop is crossed, atomic updates are as fast.
    and not (crossing[1].reducible and #graph.parallel_loops(statements, depth) == 0)
  local stores = is_sweep and graph.distinct(lists.filter(subject.accesses, function(access)
    return access.writes
  end))
  if not stores or #lists.join(lists.pluck(stores, "subscripts")) > MOST_CELLS then
    return nil
  end
  local before, after = nest.count(), nil
  local is_done = script:try(function()
    script:section("Each element of %s computes the terms that it gets.", crossing[1].array)
    script:call("extract", subject.number, band[1].name)
    if #statements > 1 then
      compute_again(script, before, band, read_graph)
    end
    after = read_graph()
  end)
  local pieces = is_done and graph.loops_replacing(after, statements, depth, before)
  -- With two cells, the sweep that comes first moves on by their distance, and joins the other.
  local is_joined = is_done and #lists.join(lists.pluck(stores, "subscripts")) == 2 and script:try(function()
    local early = lists.pluck(after.numbered[pieces[1]].loops[depth + 1].statements, "number")
    for _, loop in ipairs(band) do
      if crossing[1].least[loop.level] ~= 0 then
        script:call("shift", early, loop.name, crossing[1].least[loop.level])
      end
    end
    for _, loop in ipairs(band) do
      script:call("fuse", pieces, loop.name)
    end
    local joined = read_graph(pieces[1]).numbered[pieces[1]].loops[depth + 1].statements
    assert(#graph.parallel_loops(joined, depth) >= #lists.filter(band, graph.is_long))
  end)
  return is_joined and { pieces[1] } or pieces
end

return inplace
