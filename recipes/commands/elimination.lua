-- The commands that free products from the statements around them.

local args = require("core.args")
local edit = require("core.edit")
local nest = require("core.nest")

local commands = {}

-- Applies a primitive that replaces `loop` by several, and returns the new statements' numbers.
local function replace(op, s, loop, attributes)
  local old = nest.inside(s, loop.name)
  attributes.first_number = nest.count()
  edit.on_loop(op, s, loop.name, attributes)
  local new = nest.recount()
  for _, number in ipairs(new) do
    nest.state.notes[number] = nest.deep_copy(nest.state.notes[s])
  end
  nest.found_families(table.move(new, 1, #new, #old + 1, old), loop.level or 1)
  return table.unpack(new)
end

function commands.block_pivots(...)
  local has_statement = type((...)) ~= "string" and type((select(3, ...))) == "number"
  local s, reference, size, options = args.with_statement(has_statement, ...)
  local loop
  s, loop = nest.locate(s, reference)
  local lag = args.options(options, "the options", { "lag" }).lag or 1
  return replace(
    "block_pivots",
    s,
    loop,
    { size = args.integer(size, "the size"), lag = args.integer(lag, "the lag") }
  )
end

local function on_array(op)
  return function(...)
    local s, reference, array = args.statement_before_loop(2, ...)
    local loop
    array = nest.array(array)
    s, loop = nest.locate(s, reference, { array = array })
    return replace(op, s, loop, { array = array })
  end
end

commands.snapshot = on_array("snapshot")
commands.recompute = on_array("recompute")

function commands.extract(...)
  local has_array = select("#", ...) > 1 and type((select(-1, ...))) == "string"
  if has_array and (type((...)) == "string" or select("#", ...) > 2) then
    return on_array("extract")(...)
  end
  local s, loop = nest.locate(args.statement_before_loop(1, ...))
  return replace("extract", s, loop, { array = "" })
end

return commands
