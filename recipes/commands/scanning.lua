-- Commands for loops whose iterations pass values on, or overwrite one another's.

local args = require("core.args")
local edit = require("core.edit")
local nest = require("core.nest")

local commands = {}

-- The outermost of a loop and those that were tiled from it.
local function outermost_part(s, loop)
  for _, other in ipairs(nest.statement(s).loops) do
    local name = other.name:match("^[^.]*")
    if name == loop.name or nest.note(s, name).origins[loop.name] then
      return other.name
    end
  end
end

-- A command that may put new statements before the loop, and returns their numbers.
local function with_preparation(op)
  return function(...)
    local s, loop = nest.locate(args.statement_before_loop(1, ...))
    if edit.is_virtual(s) then
      return
    end
    edit.on_loop(op, s, outermost_part(s, loop), { first_number = nest.count() })
    local new = nest.recount()
    for _, number in ipairs(new) do
      nest.state.notes[number] = nest.deep_copy(nest.state.notes[s])
    end
    return table.unpack(new)
  end
end

commands.scan = with_preparation("scan")
commands.arbitrate = with_preparation("arbitrate")

function commands.keep_last_store(...)
  local s, reference, array = args.statement_before_loop(2, ...)
  local loop
  array = nest.array(array)
  s, loop = nest.locate(s, reference, { array = array })
  edit.on_loop("keep_last_store", s, outermost_part(s, loop), { array = array })
end

return commands
