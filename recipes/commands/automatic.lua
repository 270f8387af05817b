-- The command that hands over to the automatic scheduler.

local args = require("core.args")
local edit = require("core.edit")
local nest = require("core.nest")
local source = require("core.source")

local commands = {}

-- Each takes up to a second to compile.
local MOST_VERSIONS = 6

-- Returns the values, of which the command line's come last, a table that stands for them, and the
-- set of the names that have not been looked up in that.
local function read_typical(given)
  local values, unused = args.sizes(given or {}, "the typical sizes"), {}
  for _, entry in ipairs(native.request.typical) do
    local name, value = entry:match("^([^=]*)=(.*)")
    values[name] = math.tointeger(tonumber(value) or 0.5)
      or args.fail("--typical %s: the value must be an integer", entry)
  end
  for name in pairs(values) do
    unused[name] = true
  end
  local function look_up(_, name)
    unused[name] = nil
    return values[name]
  end
  return values, setmetatable({}, { __index = look_up }), unused
end

local function read_options(options)
  local names = { "precision", "reassociate", "sizes", "typical", "uneven_rows", "versions" }
  options = args.options(options, "the options", names)
  for _, name in ipairs({ "reassociate", "uneven_rows" }) do
    if options[name] ~= nil and type(options[name]) ~= "boolean" then
      args.reject(options[name], name, "true or false")
    end
  end
  local sizes = args.table(options.sizes or {}, "the size table")
  local values, typical, unused = read_typical(options.typical)
  return {
    sizes = sizes,
    typical = typical,
    typical_values = values,
    unused = unused,
    uneven_rows = options.uneven_rows,
    versions = options.versions and args.integer(options.versions, "versions") or MOST_VERSIONS,
    precision = args.precision(options.precision)
      or native.request.precision ~= "" and native.request.precision,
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
  for _, name in ipairs(args.sorted_keys(options.unused)) do
    native.warn(("no choice depends on '%s', so its typical value is ignored"):format(name))
  end
  return text
end

return commands
