-- Small operations on lists.

local args = require("core.args")

local lists = {}

function lists.filter(list, keep)
  local kept = {}
  for _, value in ipairs(list) do
    kept[#kept + 1] = keep(value) and value or nil
  end
  return kept
end

function lists.find(list, matches)
  for _, value in ipairs(list) do
    if matches(value) then
      return value
    end
  end
end

function lists.all(list, holds)
  return #lists.filter(list, holds) == #list
end

lists.position = args.index_of

function lists.contains(list, wanted)
  return lists.position(list, wanted) ~= nil
end

function lists.without(list, unwanted)
  return lists.filter(list, function(value)
    return not lists.contains(unwanted, value)
  end)
end

-- The lists one after another, each value once.
function lists.join(...)
  local joined, seen = {}, {}
  for _, list in ipairs({ ... }) do
    for _, value in ipairs(list) do
      joined[#joined + 1], seen[value] = not seen[value] and value or nil, true
    end
  end
  return joined
end

function lists.slice(list, first, last)
  return table.move(list, first, last or #list, 1, {})
end

function lists.pluck(list, key)
  local values = {}
  for _, value in ipairs(list) do
    values[#values + 1] = value[key]
  end
  return values
end

-- The value with the least cost, and of several the last.
function lists.cheapest(list, cost_of)
  local best, least = nil, math.huge
  for _, value in ipairs(list) do
    local cost = cost_of(value)
    if cost <= least then
      best, least = value, cost
    end
  end
  return best
end

return lists
