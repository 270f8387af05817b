-- Divides the statements of a loop into the parts that are best scheduled apart.

local chip = require("auto.chip")
local graph = require("auto.graph")
local lists = require("auto.lists")

local partition = {}

local function merge(parts, first, last)
  parts[first] = lists.join(table.unpack(parts, first, last))
  for _ = first + 1, last do
    table.remove(parts, first + 1)
  end
end

-- The most loops that one of the accesses to temporaries, or to other arrays, varies with.
local function widest_access(statements, depth, is_temporary)
  local widest = 1
  for _, statement in ipairs(statements) do
    for _, access in ipairs(statement.accesses) do
      local varying = lists.filter(lists.slice(statement.loops, depth + 1), function(loop)
        return graph.varies(access, loop)
      end)
      widest = math.max(widest, access.temporary == is_temporary and #varying or 0)
    end
  end
  return widest
end

-- The loops along which an access moves, without those of a few iterations. Two that move it alike,
-- as in `a[x - d]`, span one dimension.
local function span_of(statement, access, depth)
  local seen = {}
  return lists.filter(lists.slice(statement.loops, depth + 1), function(loop)
    local move = graph.move(access, loop)
    local is_new = graph.is_long(loop) and graph.follows(access, loop) and not seen[move]
    seen[move] = seen[move] or is_new and move > 0
    return is_new
  end)
end

-- Whether each loop of `span` has one of its own length in `room`.
local function fits_in(span, room)
  for _, loop in ipairs(span) do
    local match = lists.contains(room, loop) and loop or lists.find(room, function(other)
      return loop.length and other.length == loop.length
    end)
    if not match then
      return false
    end
    room = lists.without(room, { match })
  end
  return true
end

-- Whether a scalar of `source`, with an element for each iteration, would be larger than any array.
local function has_oversized_scalar(source, statements, depth)
  return lists.find(source.accesses, function(scalar)
    local span = scalar.scalar and span_of(source, scalar, depth) or {}
    return #span > 1 and not lists.find(statements, function(statement)
      return lists.find(graph.accesses({ statement }), function(access)
        return fits_in(span, span_of(statement, access, depth))
      end)
    end)
  end)
end

-- Separating the ends of a temporary gives it an element for each iteration. That is out of the
-- question if it would outgrow the arrays, or if data decides its size.
local function cannot_expand(dependence, statements, depth)
  local shared = lists.slice(dependence.source.loops, depth + 1, #dependence.least)
  return dependence.temporary
    and (
      lists.contains(lists.pluck(shared, "loaded"), true)
      or widest_access({ dependence.source }, depth, true)
        > widest_access(statements, depth, false)
      or has_oversized_scalar(dependence.source, statements, depth)
    )
end

-- Two parts that lie on one cycle of dependences.
local function find_cycle(parts, statements, depth)
  local position, reaches = {}, {}
  for at, part in ipairs(parts) do
    reaches[at] = {}
    for _, statement in ipairs(part) do
      position[statement] = at
    end
  end
  for _, dependence in ipairs(graph.within(statements, depth)) do
    local from, to = position[dependence.source], position[dependence.sink]
    reaches[from][to] = true
    reaches[to][from] = reaches[to][from] or cannot_expand(dependence, statements, depth)
  end
  for through = 1, #parts do
    for from = 1, #parts do
      for to = 1, reaches[from][through] and #parts or 0 do
        reaches[from][to] = reaches[from][to] or reaches[through][to]
      end
    end
  end
  for first = 1, #parts do
    for last = #parts, first + 1, -1 do
      if reaches[first][last] and reaches[last][first] then
        return first, last
      end
    end
  end
end

local function share_a_temporary(first, second, depth)
  return lists.find(graph.within(lists.join(first, second), depth), function(dependence)
    return dependence.temporary
      and lists.contains(first, dependence.source) ~= lists.contains(first, dependence.sink)
  end)
end

-- Whether a part has a long parallel loop beyond `shared`.
local function has_more_parallelism(part, shared, depth)
  return lists.find(lists.without(graph.parallel_loops(part, depth), shared), graph.is_long)
end

-- Whether the temporaries' elements for one iteration of `shared` are a constant number.
local function has_small_temporaries(statements, shared, depth)
  for _, statement in ipairs(statements) do
    for _, loop in ipairs(lists.without(lists.slice(statement.loops, depth + 1), shared)) do
      for _, access in ipairs(loop.trips and {} or statement.accesses) do
        if access.temporary and graph.varies(access, loop) then
          return false
        end
      end
    end
  end
  return true
end

-- The arrays along whose rows a part sweeps, if it has no more loops than that takes.
local function rows_swept(part, shared, depth)
  local arrays = {}
  for _, statement in ipairs(part) do
    local own = lists.without(lists.slice(statement.loops, depth + 1), shared)
    local row = own[1]
    local is_inside = row and row.level > shared[#shared].level
    if #own > 1 or (row and not (is_inside and graph.can_spread(row) and row.length)) then
      return {}
    end
    for _, access in ipairs(row and graph.accesses({ statement }) or {}) do
      local is_row = graph.move(access, row) == 1 and lists.all(shared, function(loop)
        return graph.varies(access, loop)
      end)
      arrays[#arrays + 1] = is_row and access.array or nil
    end
  end
  return arrays
end

-- Together they read a row once.
local function sweep_same_rows(first, second, shared, depth)
  local arrays = rows_swept(first, shared, depth)
  return #lists.without(arrays, rows_swept(second, shared, depth)) < #arrays
end

-- Whether both reach an array that has a record of constant size for each iteration of `loop`.
local function reach_same_records(first, second, loop)
  local arrays = lists.pluck(graph.accesses(second), "array")
  return lists.find(graph.accesses(first), function(access)
    local is_record = graph.varies(access, loop) and tonumber(access.strides[loop.level])
    return is_record and lists.contains(arrays, access.array)
  end)
end

-- Whether both add up fields of the same records, which one kernel reads once.
local function total_same_records(first, second, depth)
  local statements = lists.join(first, second)
  local band = graph.band(statements, depth)
  local function is_total(part)
    return lists.find(band[1].carries, function(dependence)
      return lists.contains(part, dependence.source)
    end)
  end
  return is_total(first)
    and is_total(second)
    and #graph.parallel_or_reduction_loops(statements, depth) == #band
    and not lists.contains(lists.pluck(graph.within(statements, depth), "indirect"), true)
    and #graph.parallel_loops(statements, depth) == 0
    and lists.all(lists.without(graph.loops_in(statements, depth), band), graph.is_short)
    and reach_same_records(first, second, band[#band])
end

-- Whether they share all loops but loaded ones, and those carry only reductions into local
-- variables. A kernel that reduces can do the rest on its way.
local function are_one_total(first, second, depth)
  local statements = lists.join(first, second)
  local band = graph.band(statements, depth)
  local crossing = lists.filter(graph.within(statements, depth), function(dependence)
    return dependence.level <= math.min(#dependence.least, depth + #band)
  end)
  return #crossing > 0
    and lists.all(lists.without(graph.loops_in(statements, depth), band), function(loop)
      return loop.loaded and #band == 1
    end)
    and lists.all(crossing, function(dependence)
      local is_total = lists.contains(lists.pluck(band[1].carries, "source"), dependence.source)
      return dependence.reducible and dependence.temporary and is_total
    end)
end

-- Whether they work on the same record of each point, in loops of small constant lengths.
local function share_a_record(first, second, shared, depth)
  local own = lists.without(graph.loops_in(lists.join(first, second), depth), shared)
  return #shared == 1
    and not shared[1].trips
    and #graph.loops_in(second, depth) > 1
    and #graph.loops_in(first, depth) > 1
    and lists.all(own, function(loop)
      return tonumber(loop.length) and loop.trips < chip.WARP
    end)
    and (reach_same_records(first, second, shared[1]) or share_a_temporary(first, second, depth))
end

-- Neighbours stay together where that costs no parallelism that matters.
local function belong_together(first, second, depth)
  local both = graph.parallel_loops(lists.join(first, second), depth)
  if are_one_total(first, second, depth) or total_same_records(first, second, depth) then
    return true
  elseif #both > 0 and sweep_same_rows(first, second, both, depth) then
    return true
  elseif share_a_record(first, second, both, depth) then
    return true
  elseif #both > 0 and share_a_temporary(first, second, depth) then
    local gains = has_more_parallelism(first, both, depth)
      or has_more_parallelism(second, both, depth)
    local fits = #both >= 2 and has_small_temporaries(lists.join(first, second), both, depth)
    if fits or not gains then
      return true
    end
  end
  local nested = 0
  for _, part in ipairs({ first, second }) do
    if #graph.parallel_loops(part, depth) ~= #both then
      return false
    end
    nested = nested + (#graph.loops_in(part, depth) > #both and 1 or 0)
  end
  -- Two nests of inner loops would have to share one tiling.
  return #both == 1 or (#both > 1 and nested < 2)
end

-- The next part, if part `at` belongs with it. A statement whose value its users compute for
-- themselves has no accesses left, and does not keep a local array's writer from its reader.
local function next_of_kin(parts, at, depth)
  local first, between, second = table.unpack(parts, at, at + 2)
  if between and belong_together(first, between, depth) then
    return at + 1
  end
  local is_empty = second and #lists.join(table.unpack(lists.pluck(between, "accesses"))) == 0
  return is_empty
    and share_a_temporary(first, second, depth)
    and belong_together(first, second, depth)
    and at + 2
end

-- Runs of neighbouring statements, into which the loop at level `depth + 1` can be distributed.
function partition.parts(statements, depth)
  local parts = {}
  for _, statement in ipairs(statements) do
    -- A command can cut only in front of a statement that has a number.
    if #parts == 0 or (statement.number and graph.number_of(parts[#parts])) then
      parts[#parts + 1] = {}
    end
    table.insert(parts[#parts], statement)
  end
  local first, last = find_cycle(parts, statements, depth)
  while first do
    merge(parts, first, last)
    first, last = find_cycle(parts, statements, depth)
  end
  for at = #parts - 1, 1, -1 do
    while next_of_kin(parts, at, depth) do
      local trial = lists.slice(parts, 1)
      merge(trial, at, next_of_kin(parts, at, depth))
      if find_cycle(trial, statements, depth) then
        break
      end
      parts = trial
    end
  end
  return parts
end

-- The most long parallel loops that a kernel with `subject` could have inside loop `depth`.
function partition.most_parallel(statements, depth, subject)
  local most = 0
  for _, branch in ipairs(graph.branches(statements, depth)) do
    for _, part in ipairs(partition.parts(branch, depth)) do
      if lists.contains(part, subject) then
        local here = lists.filter(graph.parallel_loops(part, depth), graph.is_long)
        most = math.max(#here, partition.most_parallel(part, depth + 1, subject))
      end
    end
  end
  return most
end

return partition
