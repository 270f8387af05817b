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

-- Says what is missing, and returns the same as a comment.
local function ask_for_sizes()
  local arrays = native.unsized_arrays()
  if #arrays == 0 then
    return ""
  end
  local is_recipe = native.request.function_name == ""
  local way = is_recipe and 'auto_schedule({sizes = {%s = "n"}})' or "--size %s=n"
  local text = ("data decides how much of '%s' is used"):format(table.concat(arrays, "' and of '"))
  native.warn(("%s; give the number of elements, as in " .. way):format(text, arrays[1]))
  local advice = "D%s. Give the number of elements in the size table of cudaize."
  return "\n" .. require("auto.script").format_comment(advice:format(text:sub(2))) .. "\n"
end

-- Returns the commands that it gave, as the text of a recipe.
function commands.auto_schedule(options)
  nest.count()
  options = read_options(options)
  -- A bad entry is the recipe's fault, and must not pass for a refused schedule.
  edit.declare_sizes(options.sizes)
  local file, line = source.caller(coroutine.running())
  local text, remarks = require("auto.schedule")(options)
  for _, remark in ipairs(remarks) do
    native.set_line(remark.file or file, remark.line or line)
    native.remark(remark.text)
  end
  native.set_line(file, line)
  return ask_for_sizes() .. text
end

return commands
