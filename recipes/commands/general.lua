-- The classic loop transformations: changes of index, fusion, distribution and splitting.

local args = require("core.args")
local edit = require("core.edit")
local nest = require("core.nest")

local commands = {}

-- Reads `[S,] loop`, where `count` arguments are required after S. Returns the statements that the
-- compiler knows, the loop and level in the first of them, and the remaining argument. Without S,
-- `default` gives the statements for the loop.
local function read_statements(count, default, ...)
  local given, reference, rest = args.statement_before_loop(count, ...)
  local numbers = {}
  if type(given) == "table" then
    numbers = args.list(given, "the statements", nest.number)
    given = numbers[1] or args.fail("%s: the list of statements is empty", args.command)
  end
  local s, loop = nest.locate(given, reference)
  if #numbers == 0 then
    numbers = given == nil and default(s, loop.name) or { s }
  end
  local real = {}
  for _, number in ipairs(numbers) do
    real[#real + 1] = not edit.is_virtual(number) and number or nil
  end
  if #real == 0 then
    return nil
  end
  local first_loop, level = nest.resolve(real[1], args.loop(reference, "the loop"))
  return real, first_loop, level, rest
end

-- Replaces the indices of `names` by `rows`, each a list of their factors and a constant.
local function reindex(statements, names, rows)
  local inputs, outputs = {}, {}
  for at = 1, #names do
    inputs[at] = "i" .. at
  end
  for at, row in ipairs(rows) do
    local terms = {}
    for column, factor in ipairs(row) do
      local term = inputs[column] and factor .. "*" .. inputs[column] or tostring(factor)
      terms[#terms + 1] = factor ~= 0 and term or nil
    end
    outputs[at] = #terms > 0 and table.concat(terms, " + "):gsub("%+ %-", "- ") or "0"
  end
  local text = ("{ [%s] -> [%s] }"):format(table.concat(inputs, ", "), table.concat(outputs, ", "))
  nest.apply("reindex", { statements = statements, loops = names, ["function"] = text })
end

function commands.shift(...)
  local statements, loop, _, distance = read_statements(2, nest.inside, ...)
  if statements then
    reindex(statements, { loop.name }, { { 1, args.integer(distance, "the distance") } })
  end
end

function commands.scale(...)
  local statements, loop, _, factor = read_statements(2, nest.inside, ...)
  if statements then
    reindex(statements, { loop.name }, { { args.integer(factor, "the factor") } })
  end
end

function commands.reverse(...)
  local statements, loop = read_statements(1, nest.inside, ...)
  if statements then
    reindex(statements, { loop.name }, { { -1 } })
  end
end

function commands.skew(...)
  local statements, loop, level, factors = read_statements(2, nest.inside, ...)
  if not statements then
    return
  end
  factors = args.list(factors, "the factors", args.integer)
  if #factors ~= level then
    args.fail("skew needs %d factors, one for each level down to loop '%s'", level, loop.name)
  end
  local levels, names, last_row, rows = nest.levels(statements[1]), {}, {}, {}
  for at, factor in ipairs(factors) do
    if levels[at].loop then
      names[#names + 1], last_row[#names + 1] = levels[at].loop.name, factor
    end
  end
  for row = 1, #names - 1 do
    rows[row] = {}
    for column = 1, row do
      rows[row][column] = row == column and 1 or 0
    end
  end
  rows[#names] = last_row
  reindex(statements, names, rows)
end

function commands.nonsingular(...)
  local s, rows = args.optional_statement(...)
  s = nest.number(s)
  if edit.is_virtual(s) then
    return
  end
  local names = nest.names_of(nest.loops(s))
  if #names == 0 then
    args.fail("statement %d is in no counted loop", s)
  end
  rows = args.list(rows, "the matrix", function(row, what)
    row = args.list(row, what, args.integer)
    if #row ~= #names and #row ~= #names + 1 then
      args.fail("nonsingular needs %d columns, or one more for constants", #names)
    end
    return row
  end)
  local statements = nest.inside(s, names[1])
  if #rows ~= #names then
    args.fail("nonsingular needs %d rows, one for each loop", #names)
  elseif #nest.inside(s, names[#names]) ~= #statements then
    args.fail("nonsingular needs a perfect nest; distribute the other statements first")
  end
  reindex(statements, names, rows)
end

function commands.shift_to(...)
  local s, reference, start = args.statement_before_loop(2, ...)
  local loop
  s, loop = nest.locate(s, reference)
  edit.on_loop("rebase", s, loop.name, { start = args.integer(start, "the start") })
end

local function depth_of(s, name)
  return args.index_of(nest.names_of(nest.loops(s)), name) or 1
end

-- Applies split, peel or version, and returns the numbers of the new statements.
local function cut(op, s, loop, attributes)
  attributes.first_number = nest.count()
  edit.on_loop(op, s, loop.name, attributes)
  local new = nest.recount()
  for _, number in ipairs(new) do
    nest.state.notes[number] = nest.deep_copy(nest.state.notes[s])
  end
  nest.found_families(new, depth_of(s, loop.name))
  return table.unpack(new)
end

function commands.split(...)
  local s, reference, condition = args.statement_before_loop(2, ...)
  local loop
  s, loop = nest.locate(s, reference)
  condition = args.text(condition, "the condition"):gsub("[%a_][%w_]*", function(word)
    local level = nest.find(s, word) or math.tointeger(word:match("^[Ll](%d+)$") or 0)
    return level and level > 0 and nest.resolve(s, nest.find(s, word) and word or level).name
  end)
  return cut("split", s, loop, { condition = condition })
end

function commands.version(...)
  local s, reference, condition = args.statement_before_loop(2, ...)
  local loop
  s, loop = nest.locate(s, reference)
  local originals = nest.inside(s, loop.name)
  local new = { cut("version", s, loop, { condition = args.text(condition, "the condition") }) }
  for at, number in ipairs(new) do
    nest.state.notes[number] = nest.deep_copy(nest.state.notes[originals[at]])
  end
  nest.found_families(new, depth_of(s, loop.name))
  return table.unpack(new)
end

function commands.share_long_rows(...)
  local has_statement = type((...)) ~= "string" and type((select(3, ...))) == "number"
  local s, reference, slots, condition = args.with_statement(has_statement, ...)
  local loop
  s, loop = nest.locate(s, reference)
  edit.on_loop("share_long_rows", s, loop.name, {
    slots = args.integer(slots, "the number of slots"),
    condition = condition and args.text(condition, "the condition") or "",
    first_number = nest.count(),
  })
  return table.unpack(nest.recount())
end

function commands.peel(...)
  local s, reference, count = args.statement_before_loop(1, ...)
  local loop
  s, loop = nest.locate(s, reference)
  count = args.integer(count or 1, "the count")
  if count ~= 0 then
    return cut("peel", s, loop, { count = count })
  end
end

function commands.privatize(...)
  local s, reference, array = args.statement_before_loop(2, ...)
  local loop
  array = nest.array(array)
  s, loop = nest.locate(s, reference, { array = array })
  edit.on_loop("privatize", s, loop.name, { array = array, first_number = nest.count() })
  local new = nest.recount()
  for _, number in ipairs(new) do
    nest.state.notes[number] = nest.deep_copy(nest.state.notes[s])
  end
  return table.unpack(new)
end

local function fuse(statements, name)
  local depth = args.index_of(nest.names_of(nest.statement(statements[1]).loops), name)
  local old_names = {}
  for _, s in ipairs(statements) do
    for _, statement in ipairs(nest.beside(s)) do
      old_names[statement.number] = (statement.loops[depth] or {}).name
    end
  end
  nest.apply("fuse", { statements = statements, loop = name })
  local fused = nest.statement(statements[1]).loops[depth].name
  for _, s in ipairs(nest.inside(statements[1], fused)) do
    if old_names[s] ~= fused then
      local note = nest.note(s, old_names[s])
      note.fused_from = old_names[s]
      nest.state.notes[s][fused], nest.state.notes[s][old_names[s]] = note, nil
    end
    nest.note(s, fused).family = nest.note(statements[1], fused).family
  end
end

-- The statements in loops of this name that have the same parent as the one around `s`.
local function namesakes(s, name)
  local loops, numbers = nest.statement(s).loops, {}
  local depth = args.index_of(nest.names_of(loops), name)
  for _, other in ipairs(nest.statements()) do
    local has_name = other.loops[depth] and other.loops[depth].name == name
    if has_name and (depth == 1 or other.loops[depth - 1].id == loops[depth - 1].id) then
      numbers[#numbers + 1] = other.number
    end
  end
  return numbers
end

function commands.fuse(...)
  local statements, loop = read_statements(1, namesakes, ...)
  if statements then
    fuse(statements, loop.name)
  end
end

function commands.distribute(...)
  local statements, loop = read_statements(1, nest.inside, ...)
  if statements then
    local inside = nest.inside(statements[1], loop.name)
    nest.apply("distribute", { statements = statements, loop = loop.name })
    nest.found_families(inside, depth_of(statements[1], loop.name))
  end
end
commands.distribute_by_index = commands.distribute

-- Fuses the outermost loops that two neighbouring statements do not share, if that is legal.
local function try_to_fuse(first, second)
  local one, other = nest.statement(first).loops, nest.statement(second).loops
  local depth = 1
  while one[depth] and other[depth] and one[depth].id == other[depth].id do
    depth = depth + 1
  end
  return one[depth] and other[depth] and edit.if_legal(fuse, { first, second }, one[depth].name)
end

function commands.original()
  local statements = nest.statements()
  for at = 2, #statements do
    while try_to_fuse(statements[at - 1].number, statements[at].number) do
    end
  end
end

return commands
