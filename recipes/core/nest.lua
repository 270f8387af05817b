-- The nest as recipes see it: the compiler's statements and loops, and on top of them CUDA-CHiLL's
-- placeholder levels, hardware names and copy statements, of which the compiler knows nothing.

local args = require("core.args")
local nest = require("core.statements")

local MOST_LOOPS = 32

-- The loops around a statement, without those of unroll-and-jam.
function nest.loops(s)
  local loops = {}
  for _, loop in ipairs(nest.statement(s).loops) do
    if not loop.hidden then
      loops[#loops + 1] = loop
    end
  end
  return loops
end

function nest.names_of(loops)
  local names = {}
  for at, loop in ipairs(loops) do
    names[at] = loop.name
  end
  return names
end

local function named(loops, name)
  return loops[args.index_of(nest.names_of(loops), name)]
end

-- The numbers of the statements inside the loop of this name around `s`, in their order.
function nest.inside(s, name)
  if nest.state.virtual[s] then
    return { s }
  end
  local id, numbers = named(nest.statement(s).loops, name).id, {}
  for _, statement in ipairs(nest.beside(s)) do
    local loop = named(statement.loops, name)
    if loop and loop.id == id then
      numbers[#numbers + 1] = statement.number
    end
  end
  return numbers
end

-- Makes each loop from `depth` inwards around these statements a family of its own.
function nest.found_families(numbers, depth)
  nest.state.generation = nest.state.generation + 1
  for _, s in ipairs(numbers) do
    for at, loop in ipairs(nest.loops(s)) do
      if at >= depth then
        nest.note(s, loop.name).family = nest.state.generation .. ":" .. loop.id
      end
    end
  end
end

-- One statement from each other copy that reordering has made of a loop, as far as the copies are
-- under the same outermost loop and mapped alike. To the recipe's author they are still one loop.
function nest.twins(s, loop)
  local twins, seen = {}, { [loop.id or false] = true }
  for _, other in ipairs(nest.state.virtual[s] and {} or nest.inside(s, nest.loops(s)[1].name)) do
    local copy = named(nest.loops(other), loop.name)
    if copy and not seen[copy.id] and copy.dim == loop.dim then
      seen[copy.id] = true
      local is_twin = nest.note(other, loop.name).family == nest.note(s, loop.name).family
      twins[#twins + 1] = is_twin and other or nil
    end
  end
  return twins
end

-- A loop that has a hardware dimension to itself goes by that dimension's name.
local function label(loop, loops)
  for _, other in ipairs(loops) do
    if other ~= loop and loop.dim and other.dim == loop.dim then
      return loop.name
    end
  end
  return loop.dim or loop.name
end

-- One entry for each level: its `name`, which is "" for a placeholder or a fully unrolled loop,
-- and its `loop` unless it is a placeholder.
function nest.levels(s)
  local loops, levels = nest.loops(s), {}
  local order, shown = nest.names_of(loops), nest.state.shown[s]
  if shown and shown.real == table.concat(order, " ") then
    order = shown.order
  end
  for _, name in ipairs(order) do
    local loop = named(loops, name)
    levels[#levels + 1] = { name = loop.unroll == 0 and "" or label(loop, loops), loop = loop }
    for _ = 1, nest.note(s, name).gap do
      levels[#levels + 1] = { name = "" }
    end
  end
  return levels
end

-- The level of a loop, by its present name, its hardware dimension, or a name that it had before
-- it was mapped, unrolled or fused.
function nest.find(s, name)
  local levels = nest.levels(s)
  local spellings = {
    function(level)
      return level.name == name or level.loop.dim == name
    end,
    function(level)
      return level.loop.name == name
    end,
    function(level)
      return nest.note(s, level.loop.name).fused_from == name
    end,
  }
  for _, matches in ipairs(name == "" and {} or spellings) do
    for at, level in ipairs(levels) do
      if level.loop and matches(level) then
        return at
      end
    end
  end
end

local function fail_unknown_loop(s, name)
  local listed, candidates = {}, {}
  for _, level in ipairs(nest.levels(s)) do
    if level.loop then
      local own = level.loop.name
      local is_renamed = level.name ~= own and level.name ~= ""
      listed[#listed + 1] = is_renamed and ("%s (was %s)"):format(level.name, own) or own
      table.move({ own, level.name }, 1, 2, #candidates + 1, candidates)
    end
  end
  local hint = native.did_you_mean(name, candidates)
  for _, other in ipairs(nest.statements()) do
    if nest.find(other.number, name) then
      hint = ("; statement %d has one"):format(other.number)
      break
    end
  end
  if hint == "" and nest.statement(s).holds_loop then
    hint = "; a loop inside it cannot be named, since it is a while, is left early, or has limits "
      .. "that the function changes. Write it as a for that runs to fixed limits"
  end
  if #listed == 0 then
    args.fail("statement %d is in no counted loop, so it has no loop '%s'%s", s, name, hint)
  end
  local list = table.concat(listed, ", ")
  args.fail("statement %d has no loop '%s' (its loops are %s)%s", s, name, list, hint)
end

-- The compiler picks the loops of the statements that it makes. So that recipes written for
-- CUDA-CHiLL's choice still run, such a statement has any loop that they ask for.
local function invent_loop(s, reference)
  local loops = nest.state.virtual[s].loops
  local function is_missing()
    if type(reference) == "string" then
      return not nest.find(s, reference)
    end
    local levels = nest.levels(s)
    for at = math.max(reference, 1), #levels do
      if levels[at].name ~= "" then
        return false
      end
    end
    return reference > 0
  end
  while reference ~= "" and #loops < MOST_LOOPS and is_missing() do
    loops[#loops + 1] = { name = type(reference) == "string" and reference or "copy" .. #loops }
  end
end

-- The loop with a name or at a level, and its level. A placeholder stands for the next named
-- level inward.
function nest.resolve(s, reference)
  if nest.state.virtual[s] then
    invent_loop(s, reference)
  end
  local levels = nest.levels(s)
  if type(reference) == "string" then
    local at = nest.find(s, reference) or fail_unknown_loop(s, reference)
    return levels[at].loop, at
  elseif not levels[reference] then
    args.fail("statement %d has no level %d; its levels are 1 to %d", s, reference, #levels)
  end
  for at = reference, #levels do
    if levels[at].name ~= "" then
      return levels[at].loop, at
    end
  end
  args.fail("level %d of statement %d is a placeholder with no loop inside it", reference, s)
end

-- An array that a pointer in memory leads to, such as `p->heat`, may go by its last names alone.
function nest.array(name)
  name = args.text(name, "the array")
  local meant = {}
  for _, statement in ipairs(nest.statements()) do
    for _, arrays in ipairs({ statement.reads, statement.writes }) do
      if arrays[name] then
        return name
      end
      for full in pairs(arrays) do
        local path = full:sub(-#name) == name and full:sub(1, -#name - 1) or ""
        meant[full] = path:match("%->$") or path:match("[]>].*%.$")
      end
    end
  end
  meant = args.sorted_keys(meant)
  if #meant > 1 then
    args.fail("'%s' may mean %s; name one in full", name, table.concat(meant, " or "))
  end
  return meant[1] or name
end

-- The statement that a command acts on: `s` if it is given, and otherwise the first that has all
-- the named `loops` and touches `wanted.array`. With `wanted.unmapped`, a statement whose loops are
-- not mapped yet goes first. If none fits, it is the nearest, so that the error speaks of that one.
function nest.choose(s, loops, wanted)
  if s ~= nil then
    return nest.number(s)
  end
  wanted = wanted or {}
  local best, best_score = 0, -1
  for _, statement in ipairs(nest.statements()) do
    local number, found, is_free = statement.number, 0, true
    for _, name in ipairs(loops) do
      local at = type(name) == "string" and nest.find(number, name)
      found = found + (at and 1 or 0)
      is_free = is_free and not (at and nest.levels(number)[at].loop.dim)
    end
    local touches = statement.reads[wanted.array] or statement.writes[wanted.array]
    local score = 2 * found + ((touches or (wanted.unmapped and is_free)) and 1 or 0)
    if score > best_score or (score == best_score and number < best) then
      best, best_score = number, score
    end
  end
  return nest.number(best)
end

-- The statement, the loop and the level that a command names.
function nest.locate(s, reference, wanted)
  reference = args.loop(reference, "the loop")
  s = nest.choose(s, { reference }, wanted)
  return s, nest.resolve(s, reference)
end

-- `step`, and where they are constants `first`, `lower`, `upper` and `trips`.
function nest.range(s, loop)
  local virtual = nest.state.virtual[s]
  if not virtual then
    return native.range(s, loop.name)
  end
  local is_shared = loop.id and named(nest.loops(virtual.source), loop.name)
  return is_shared and native.range(virtual.source, loop.name) or { step = 1 }
end

-- Those of `candidates` that lie on one hardware dimension, the fastest last.
function nest.along(candidates, dim)
  local loops = {}
  for _, loop in ipairs(candidates) do
    if loop.dim == dim then
      loops[#loops + 1] = loop
    end
  end
  table.sort(loops, function(first, second)
    return first.position < second.position
  end)
  return loops
end

function nest.mapped_to(s, dim)
  return nest.along(nest.loops(s), dim)
end

return nest
