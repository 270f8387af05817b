-- Tests on the lengths of loops. A test is true or false if that is known now, and otherwise it is
-- the text of a condition for `version`.

local lists = require("auto.lists")

local lengths = {}

function lengths.power_of_two(least)
  local power = 1
  while power < least do
    power = 2 * power
  end
  return power
end

-- The value of an expression in the parameters, if `values` has all that it needs.
function lengths.evaluate(text, values)
  local ok, value = pcall(load("return " .. text, "=length", "t", values))
  return ok and type(value) == "number" and value or nil
end

-- Gives each loop its `typical` length, where that is a constant or follows from `values`.
function lengths.note_typical(loops, values)
  for _, loop in ipairs(loops) do
    local span = (loop.length or loop.span) and lengths.evaluate(loop.length or loop.span, values)
    loop.typical = span and span // loop.divisor
  end
end

-- The product of a list's `key`, or nil if a loop lacks it.
local function product_of(loops, key)
  local product = 1.0
  for _, loop in ipairs(loops) do
    if not loop[key] then
      return nil
    end
    product = product * loop[key]
  end
  return product
end

-- The product of the run-time lengths is a text times a constant. Returns both.
local function spell(loops)
  local factors, constant = {}, 1
  for _, loop in ipairs(loops) do
    local length = loop.length or loop.span
    if tonumber(length) then
      constant = constant * math.max(tonumber(length), 1)
    else
      factors[#factors + 1] = #loops > 1 and length:gsub("^.*[-+].*$", "(%0)") or length
    end
    constant = constant / (loop.divisor or 1)
  end
  return #factors > 0 and table.concat(factors, " * ") or nil, constant
end

local function have_lengths(loops)
  return #lists.pluck(loops, "length") + #lists.pluck(loops, "span") == #loops
end

-- Whether the loops together have at most `limit` iterations. A typical length tightens the limit.
function lengths.at_most(loops, limit)
  local typical = product_of(loops, "typical")
  if (product_of(loops, "trips") or math.huge) <= limit then
    return true
  elseif not have_lengths(loops) or (typical or 0) > limit then
    return false
  end
  local text, constant = spell(loops)
  limit = typical and #loops == 1 and math.min(limit, lengths.power_of_two(typical)) or limit
  return text and limit >= constant and ("%s <= %d"):format(text, limit // constant) or false
end

-- The opposite. A length that the host cannot know is taken to be long enough.
function lengths.at_least(loops, limit)
  if (product_of(loops, "typical") or product_of(loops, "trips") or limit) < limit then
    return false
  elseif not have_lengths(loops) then
    return true
  end
  local text, constant = spell(loops)
  return not text or constant >= limit or ("%s >= %d"):format(text, limit // constant)
end

-- Compares two expressions in the parameters.
function lengths.is_no_more(left, right, typical)
  local excess = lengths.evaluate(("(%s) - (%s)"):format(left, right), typical) or 0
  return excess <= 0 and ("%s <= %s"):format(left, right)
end

local function combine(tests, decisive, word)
  if lists.contains(tests, decisive) then
    return decisive
  end
  local open = lists.join(lists.without(tests, { not decisive }))
  return #open == 0 and not decisive or #open > 0 and table.concat(open, word)
end

function lengths.all(...)
  return combine({ ... }, false, " and ")
end

function lengths.any(...)
  local test = combine({ ... }, true, " or ")
  return type(test) == "string" and test:find(" or ") and "(" .. test .. ")" or test
end

return lengths
