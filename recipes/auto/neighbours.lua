-- Fuses neighbouring sweeps over the same points, which saves a launch and a pass through memory.

local graph = require("auto.graph")
local lists = require("auto.lists")

local neighbours = {}

-- Larger kernels gain little, and cost registers and compile time.
local MOST_STATEMENTS, MOST_COST = 8, 400
-- How many nests a sweep may wait for.
local REACH = 4

-- It may carry reductions into local variables.
local function is_free(loop)
  local is_total = lists.all(loop.carries, function(dependence)
    return dependence.reducible and dependence.temporary
  end)
  return is_total and not (loop.dim or loop.marked or loop.loaded) and loop.step == 1
end

-- Whether all loops are parallel and around all statements, and memory runs along the innermost.
local function is_sweep(statements, depth)
  local band = graph.band(statements, depth)
  return #graph.loops_in(statements, depth) == #band
    and #lists.pluck(statements, "number") == #statements
    and lists.all(band, is_free)
    and lists.all(graph.accesses(statements), function(access)
      return not access.indirect and graph.move(access, band[#band]) <= 1
    end)
end

-- Whether `second` only adds up something for each of the rows of data-dependent length that
-- `first` sums, as the dot product after a sparse product does.
local function is_total_of_rows(first, second, depth)
  local rows, total = graph.loops_in(first, depth), graph.loops_in(second, depth)
  return #rows == 2
    and #total == 1
    and rows[2].loaded
    and #rows[1].carries == 0
    and #total[1].carries > 0
    and is_free(rows[1])
end

local function are_worth_fusing(first, second, depth)
  local both, cost = lists.join(first, second), 0
  for _, statement in ipairs(both) do
    cost = cost + statement.cost
  end
  local one, other = graph.band(first, depth), graph.band(second, depth)
  return #both <= MOST_STATEMENTS
    and cost <= MOST_COST
    and #one == #other
    and (is_sweep(first, depth) or is_total_of_rows(first, second, depth))
    and is_sweep(second, depth)
    and lists.all(one, function(loop)
      return loop.bounds == other[loop.level - depth].bounds
    end)
end

-- Returns the statements of the fused loop, or false.
local function fuse(script, first, second, depth, read_graph)
  local s, t, band = graph.number_of(first), graph.number_of(second), graph.band(first, depth)
  local names = lists.pluck(band, "name")
  local loops
  local is_done = script:try(function()
    script:section("Statements %d and %d visit the same points, so one kernel does both.", s, t)
    for at, loop in ipairs(graph.band(second, depth)) do
      -- Fusing would rename such a loop, with a remark.
      assert(not lists.contains(lists.slice(names, 1, at - 1), loop.name))
    end
    for _, name in ipairs(names) do
      script:call("fuse", { s, t }, name)
    end
    assert(native.violations() == 0)
    loops = lists.slice(read_graph(s).numbered[s].loops, depth + 1, depth + #band)
    assert(lists.all(loops, is_free))
  end)
  return is_done and loops[1].statements
end

local function share_an_array(first, second)
  local arrays = lists.pluck(graph.accesses(first), "array")
  return #lists.without(arrays, lists.pluck(graph.accesses(second), "array")) < #arrays
end

-- A sweep that has nothing in common with the next may wait past a total, for a later one that
-- reads the same memory. Returns whether one has.
function neighbours.postpone(script, branches, depth, read_graph)
  for at, early in ipairs(branches) do
    local has_total = false
    for _, late in ipairs(lists.slice(branches, at + 1, math.min(#branches, at + REACH))) do
      if share_an_array(early, late) then
        local is_worth = has_total and are_worth_fusing(early, late, depth)
        if is_worth and fuse(script, early, late, depth, read_graph) then
          return true
        end
        break
      end
      has_total = has_total or #late[1].loops[depth + 1].carries > 0
    end
  end
  return false
end

-- `branches` are the loops at level `depth + 1`. Returns whether any were fused.
function neighbours.fuse(script, branches, depth, read_graph)
  local previous, has_fused = branches[1], false
  for _, branch in ipairs(lists.slice(branches, 2)) do
    local fused = are_worth_fusing(previous, branch, depth)
      and fuse(script, previous, branch, depth, read_graph)
    previous, has_fused = fused or branch, has_fused or fused ~= false
  end
  return has_fused
end

return neighbours
