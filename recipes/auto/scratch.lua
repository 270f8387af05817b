-- Frees a loop whose iterations share nothing but scratch arrays.

local graph = require("auto.graph")
local lists = require("auto.lists")

local scratch = {}

-- The loops deeper than `depth` along which the access moves, unless a constant limits them.
local function count_open_loops(statement, access, depth)
  return #lists.filter(lists.slice(statement.loops, depth + 1), function(loop)
    return not loop.trips and graph.varies(access, loop)
  end)
end

-- For each array that the statements touch: whether it is `written`, its `width` in loops, and the
-- outermost `level` at which it moves.
local function survey_arrays(statements, depth)
  local arrays, by_name = {}, {}
  for _, statement in ipairs(statements) do
    for _, access in ipairs(graph.accesses({ statement })) do
      local name = access.array:match("^[^.]*")
      local array = by_name[name] or { name = name, width = 0, level = math.huge }
      arrays[#arrays + 1], by_name[name] = not by_name[name] and array or nil, array
      local moving = lists.find(lists.slice(statement.loops, depth + 1), function(loop)
        return access.indirect or graph.varies(access, loop)
      end)
      array.written = array.written or access.writes
      array.width = math.max(array.width, count_open_loops(statement, access, depth))
      array.level = math.min(array.level, moving and moving.level or math.huge)
    end
  end
  return arrays
end

-- Privatises the array in the innermost loop that allows it.
local function privatize(script, s, array, band, widest)
  for at = #band, 1, -1 do
    local open = lists.filter(lists.slice(band, 1, at), function(loop)
      return not loop.trips
    end)
    -- The copies may end up in device memory, where they must not outgrow the arrays.
    local is_modest = array.width == 0 or array.width + #open <= widest
    if band[at].level < array.level and is_modest then
      if script:try(script.call, script, "privatize", s, band[at].name, array.name) then
        return true
      end
    end
  end
end

-- Returns whether the loop at level `depth + 1` has become parallel.
function scratch.privatize(script, statements, depth, read_graph)
  local band, s = graph.band(statements, depth), graph.number_of(statements)
  local arrays = survey_arrays(statements, depth)
  local reused = lists.filter(arrays, function(array)
    return array.written and array.level > depth + 1
  end)
  if #reused == 0 or graph.can_spread(band[1]) or graph.is_short(band[1]) then
    return false
  end
  local widest = math.max(table.unpack(lists.pluck(arrays, "width")))
  return script:try(function()
    script:section("The iterations of loop %s share only scratch space.", band[1].name)
    local private = lists.filter(reused, function(array)
      return privatize(script, s, array, band, widest)
    end)
    assert(#private > 0 and graph.can_spread(read_graph(s).numbered[s].loops[depth + 1]))
  end)
end

return scratch
