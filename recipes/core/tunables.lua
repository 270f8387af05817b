-- The values that a recipe leaves to --set and to the tuner.

local args = require("core.args")
local text_of = require("core.sandbox").text_of

local tunables = {}

local chosen = {}

local function check_value(value, what)
  if type(value) ~= "number" and type(value) ~= "string" and type(value) ~= "boolean" then
    args.reject(value, what, "a number, a string or a boolean")
  end
  return value
end

-- A setting may be a number that the recipe does not list.
local function choose(name, values, texts)
  local setting = native.settings[name] or native.choose(name, texts)
  local at = setting and args.index_of(texts, setting)
  if at or not setting then
    return values[at or 1]
  elseif type(values[1]) == "number" and tonumber(setting) then
    return tonumber(setting)
  end
  args.fail("tunable '%s' cannot be '%s'; it takes %s", name, setting, table.concat(texts, ", "))
end

function tunables.declare(name, values)
  name, values = args.text(name, "the name"), args.list(values, "the values", check_value)
  if #values == 0 then
    args.fail("tunable '%s' needs at least one value", name)
  end
  if chosen[name] == nil then
    local texts = {}
    for at, value in ipairs(values) do
      texts[at] = text_of(value)
    end
    chosen[name] = choose(name, values, texts)
    native.add_tunable(name, text_of(chosen[name]), texts)
  end
  return chosen[name]
end

function tunables.constrain(condition, reason)
  if type(condition) ~= "boolean" then
    args.reject(condition, "the condition", "true or false")
  end
  reason = reason == nil and "" or (" (%s)"):format(args.text(reason, "the reason"))
  if condition then
    return
  end
  local settings = {}
  for at, name in ipairs(args.sorted_keys(chosen)) do
    settings[at] = name .. "=" .. text_of(chosen[name])
  end
  if #settings == 0 then
    args.fail("the constraint%s is false", reason)
  end
  native.exclude()
  args.fail(
    "the constraint%s is false with %s; give other values with --set",
    reason,
    table.concat(settings, " ")
  )
end

function tunables.is_declared(name)
  return chosen[name] ~= nil
end

function tunables.check_settings()
  for _, name in ipairs(args.sorted_keys(native.settings)) do
    if chosen[name] == nil then
      local hint = native.did_you_mean(name, args.sorted_keys(chosen))
      args.fail("--set names '%s', which is no tunable of this recipe%s", name, hint)
    end
  end
end

return tunables
