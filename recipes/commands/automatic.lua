-- The command that hands over to the automatic scheduler.

local args = require("core.args")
local edit = require("core.edit")
local nest = require("core.nest")
local source = require("core.source")

local commands = {}

local function read_options(options)
  options = args.options(options, "the options", { "reassociate", "sizes" })
  if options.reassociate ~= nil and type(options.reassociate) ~= "boolean" then
    args.reject(options.reassociate, "reassociate", "true or false")
  end
  local sizes = args.table(options.sizes or {}, "the size table")
  return {
    sizes = sizes,
    reassociate = options.reassociate ~= false and native.request.may_reassociate,
  }
end

-- Returns the commands that it gave, as the text of a recipe.
function commands.auto_schedule(options)
  nest.count()
  options = read_options(options)
  -- A bad entry is the recipe's fault, and must not pass for a refused schedule.
  edit.declare_sizes(options.sizes)
  local file, line = source.caller(coroutine.running())
  local text, taken = "", {}
  for region = 1, native.regions() do
    local part, remarks = nest.within(region, require("auto.schedule"), options, taken)
    for _, remark in ipairs(remarks) do
      native.set_line(remark.file or file, remark.line or line)
      native.remark(remark.text)
    end
    native.set_line(file, line)
    text = text .. part
  end
  return text
end

return commands
