-- The compiler's statements and the recipe's notes on them, with the attempts that can undo an edit
-- of both. core/nest.lua adds the names and levels of their loops.

local args = require("core.args")

local nest = {}

-- Keeps the ids of loops in different regions apart.
local IDS_PER_REGION = 1 << 32

nest.state = {
  -- The number of statements, or nil before init.
  count = nil,
  -- The number of times that families have been founded.
  generation = 0,
  -- A statement of the latest kernel.
  launched = nil,
  -- By statement and loop name: `gap`, the placeholders after the loop, `origins`, the set of
  -- names that it was tiled from, `fused_from`, its name before it was fused, and `family`, which
  -- the copies share that reordering makes of one loop.
  notes = {},
  -- By statement: an order of loops that only level numbers follow, while the real one is `real`.
  shown = {},
  -- By statement: the `loops`, `source` and `role` of one that the compiler makes by itself.
  virtual = {},
  -- In a function with host code, the only region that the recipe sees for now, or nil for all.
  region = nil,
}

-- What is known since the last edit: the list of `all` statements, and by number a `statement` and
-- the list of those `beside` it. A command looks at one outermost loop, however many there are.
local known

local function forget()
  known = { statement = {}, beside = {} }
end
forget()

-- The statements whose notes the innermost attempt has copied. Its backup shares the others.
local copied = {}

local function deep_copy(value)
  if type(value) ~= "table" then
    return value
  end
  local copy = {}
  for key, element in pairs(value) do
    copy[key] = deep_copy(element)
  end
  return copy
end
nest.deep_copy = deep_copy

-- Whether Lua itself raised this error, and not a command that refuses.
local function is_slip(problem)
  return type(problem) == "string"
    and (problem:find("^%[gpuopt%][^:]*:%d+: attempt to") or problem:find(": bad argument #"))
end

-- Like pcall, but a failure undoes everything. `command` names a whole command.
function nest.attempt(command, action, ...)
  local notes = nest.state.notes
  nest.state.notes = nil
  local saved = deep_copy(nest.state)
  saved.notes, nest.state.notes, copied = notes, {}, {}
  for s, note in pairs(notes) do
    nest.state.notes[s] = note
  end
  native.begin()
  local results = table.pack(pcall(action, ...))
  if results[1] then
    native.commit(command)
  else
    native.roll_back()
    nest.state, copied = saved, {}
    forget()
    if not command and is_slip(results[2]) then
      native.warn("gpuopt itself failed, and goes on with a plainer schedule: " .. results[2])
    end
  end
  return table.unpack(results, 1, results.n)
end

function nest.count()
  return nest.state.count or args.fail("%s needs a function; call init first", args.command)
end

-- Runs `action` with only one region in view.
function nest.within(region, action, ...)
  nest.state.region = region
  native.focus(region)
  forget()
  local results = table.pack(action(...))
  nest.state.region = nil
  forget()
  return table.unpack(results, 1, results.n)
end

-- Iterates over the regions in view, or only that of statement `s`, and has the compiler focus on
-- each in turn.
function nest.regions(s)
  local count, own = native.regions(s)
  local only = own or nest.state.region
  local region, last = (only or 1) - 1, only or count
  return function()
    region = region + 1
    native.focus(region <= last and region or nest.state.region or 1)
    return region <= last and region or nil
  end
end

-- The nanoseconds that the cost model expects of each kernel of the region in focus, by name.
function nest.estimate(values)
  local names, numbers = args.sorted_keys(values), {}
  for at, name in ipairs(names) do
    numbers[at] = values[name]
  end
  return native.estimate(names, numbers)
end

-- How many dependences the schedule breaks.
function nest.violations()
  local count = 0
  for _ in nest.regions() do
    count = count + native.violations()
  end
  return count
end

-- The compiler's `loops` and `statements`, in the order in which they stand. With `s` it may leave
-- out all but the outermost loop around that statement, and says whether it `is_whole`.
--
-- A loop has a `name`, an `id`, a `level`, its marks, and if it is mapped a
-- `kernel`, a `dim` and a `position`. A statement has its `loops`, its `numbers` and the first of
-- those as `number`, and the sets of arrays that it `reads` and `writes`.
--
-- The details take time. With them a loop has `step`, `trips` if a constant limits it, `loaded` if
-- data does, `follows` (the levels that its bounds use), `moving_start` and `moving_end` (whether
-- either does), `bounds` as text, `stages`, and its `length` as C if the parameters alone decide
-- that. A statement has a `cost` and `accesses`. By level, the `moves` of an access give roughly the
-- elements between neighbouring iterations, and its `strides` give them as C, or "" if that varies.
-- `declared` is its array's first size as C.
-- An indirect one `counts` the levels whose counters are in its subscripts, and `uses` those
-- too that pick what it loads on the way.
function nest.summary(is_detailed, s)
  local count, own = native.regions(s)
  local summary = { loops = {}, statements = {} }
  summary.is_whole = not own or count == 1 or nest.state.region == own
  for region in nest.regions(s) do
    local part = native.summary(is_detailed, s)
    summary.is_whole = summary.is_whole and part.is_whole
    for id, loop in ipairs(part.loops) do
      loop.id = (region - 1) * IDS_PER_REGION + part.loops_before + id
      table.insert(summary.loops, loop)
    end
    for _, statement in ipairs(part.statements) do
      statement.number = statement.numbers[1]
      for level, id in ipairs(statement.loops) do
        local loop = part.loops[id]
        statement.loops[level], loop.level = loop, level
      end
      table.insert(summary.statements, statement)
    end
  end
  return summary
end

local function read_statements(s)
  nest.count()
  local summary, numbered = nest.summary(false, s), {}
  for _, statement in ipairs(summary.statements) do
    for _, number in ipairs(statement.numbers) do
      numbered[#numbered + 1] = setmetatable({ number = number }, { __index = statement })
      known.statement[number], known.beside[number] = numbered[#numbered], numbered
    end
  end
  known.all = summary.is_whole and numbered or nil
  return numbered
end

-- The summary's statements, once for each of their numbers.
function nest.statements()
  return known.all or read_statements()
end

-- At least those of them that are in the outermost loop around `s`.
function nest.beside(s)
  return known.beside[s] or known.all or read_statements(s)
end

-- Takes note of new statements, and returns their numbers.
function nest.recount()
  local old, new = nest.state.count, {}
  for _, statement in ipairs(nest.statements()) do
    if statement.number >= old then
      new[#new + 1] = statement.number
      nest.state.count = math.max(nest.state.count, statement.number + 1)
    end
  end
  return new
end

function nest.apply(op, attributes)
  nest.count()
  forget()
  native.apply(op, attributes)
end

function nest.statement(s)
  nest.beside(s)
  if known.statement[s] then
    return known.statement[s]
  end
  if nest.count() == 0 then
    args.fail("the function has no statement inside a counted loop")
  end
  if s >= 0 and s < nest.count() and not nest.state.virtual[s] then
    args.fail("statement %d never runs or has no effect, so it cannot be scheduled", s)
  end
  return nest.state.virtual[s]
    or args.fail("there is no statement %d; they are numbered from 0 to %d", s, nest.count() - 1)
end

-- Statement numbers are checked here; nil means 0.
function nest.number(s)
  s = s == nil and 0 or args.integer(s, "the statement")
  nest.statement(s)
  return s
end

function nest.note(s, name)
  local notes = nest.state.notes
  if not copied[s] then
    notes[s], copied[s] = deep_copy(notes[s]) or {}, true
  end
  notes[s][name] = notes[s][name] or { gap = 0, origins = {} }
  return notes[s][name]
end

return nest
