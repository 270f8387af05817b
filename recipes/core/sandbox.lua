-- The globals that a recipe starts with: Lua's library without what could change the machine,
-- and with the parts of Lua 5.1 that CUDA-CHiLL recipes rely on.

local source = require("core.source")

local MOST_OUTPUT_MB = 16

local function pick(from, names)
  local picked = {}
  for name in names:gmatch("%S+") do
    picked[name] = from[name]
  end
  return picked
end

local function copy(library)
  local result = {}
  for name, value in pairs(library) do
    result[name] = value
  end
  return result
end

local function unavailable(name, advice)
  return function()
    error(("%s is not available: %s"):format(name, advice), 2)
  end
end

local function forbidden(name)
  return unavailable(name, "without --trust-input, a recipe cannot run programs or change files")
end

-- Lua 5.1 has one kind of number, so 16 / 2 prints as 8.
local function whole(value)
  return math.type(value) == "float" and math.tointeger(value) or value
end

local function text_of(value)
  return tostring(whole(value))
end

local function format(pattern, ...)
  local values, at = table.pack(...), 0
  for conversion in tostring(pattern):gmatch("%%[-+ #%d.]*(.)") do
    at = at + (conversion == "%" and 0 or 1)
    if math.type(values[at]) == "float" and conversion:find("[cdiosxX]") then
      values[at] = whole(conversion == "s" and values[at] or math.modf(values[at]))
    end
  end
  return string.format(pattern, table.unpack(values, 1, values.n))
end

local function add_lua51(globals)
  globals.tostring, globals.unpack, globals.loadstring = text_of, table.unpack, globals.load
  globals.string.format, globals.string.gfind = format, string.gmatch
  globals.math.mod = math.fmod
  function globals.math.pow(base, exponent)
    return base ^ exponent
  end
  function globals.math.log10(value)
    return math.log(value, 10)
  end
  function globals.table.getn(list)
    return #list
  end
  function globals.table.maxn(list)
    local greatest = 0
    for key in pairs(list) do
      greatest = type(key) == "number" and math.max(greatest, key) or greatest
    end
    return greatest
  end
  for name, iterate in pairs({ foreach = pairs, foreachi = ipairs }) do
    globals.table[name] = function(list, visit)
      for key, value in iterate(list) do
        local result = visit(key, value)
        if result ~= nil then
          return result
        end
      end
    end
  end
end

local printed = 0

local function count_output(text)
  printed = printed + #text
  if printed > MOST_OUTPUT_MB << 20 then
    error(("the recipe prints more than %d MB; look for an endless loop"):format(MOST_OUTPUT_MB), 0)
  end
  return text
end

local function stream(write)
  local function flush(self)
    return self
  end
  return {
    flush = flush,
    setvbuf = flush,
    write = function(self, ...)
      for _, value in ipairs({ ... }) do
        write(count_output(text_of(value)))
      end
      return self
    end,
  }
end

local function add_input_and_output(globals)
  local stdout = stream(native.write)
  local stderr = stream(function(text)
    io.stderr:write(text)
  end)
  globals.io = { stdout = stdout, stderr = stderr, type = io.type }
  globals.io.popen = forbidden("io.popen")
  globals.io.output = unavailable("io.output", "use io.open, which needs --trust-input to write")
  function globals.io.write(...)
    return stdout:write(...)
  end
  function globals.io.flush()
    return stdout
  end
  function globals.io.open(path, mode)
    if mode == nil or mode == "r" or mode == "rb" then
      return io.open(source.resolve(path), mode)
    elseif not native.limits.trusts_input then
      forbidden("io.open for writing")()
    end
    return io.open(source.locate(path), mode)
  end
  function globals.io.lines(path, ...)
    return io.lines(source.resolve(path), ...)
  end
  function globals.print(...)
    local values = table.pack(...)
    for at = 1, values.n do
      values[at] = text_of(values[at])
    end
    stdout:write(table.concat(values, "\t") .. "\n")
  end

  globals.os = pick(os, "clock date difftime getenv time")
  globals.os.exit = unavailable("os.exit", "end a recipe with return, or refuse it with error")
  globals.os.setlocale = unavailable("os.setlocale", "the compiler shares the recipe's locale")
  for name in ("execute remove rename tmpname"):gmatch("%S+") do
    globals.os[name] = forbidden("os." .. name)
  end
end

local function add_loaders(globals)
  function globals.load(chunk, name, _, environment)
    return load(chunk, name, "t", environment or globals)
  end
  function globals.loadfile(name)
    if type(name) ~= "string" then
      error("the name of a Lua file must be a string", 0)
    end
    -- Its commands are built in.
    if name:match("[^/]*$") == "cudaize.lua" then
      return function() end
    end
    local path = source.resolve(name)
    local built_in = not name:find("/") and native.library[name]
    if built_in and not source.exists(path) then
      return load(built_in, "=[gpuopt] " .. name, "t", globals)
    end
    return source.load_file(path, globals)
  end
  local loadfile = globals.loadfile
  local function dofile(name)
    local chunk, problem = loadfile(name)
    if not chunk then
      error(problem, 0)
    end
    return chunk()
  end
  globals.dofile = dofile

  local loaded = pick(globals, "coroutine io math os string table utf8")
  globals.package = { loaded = loaded, path = "?.lua", loadlib = forbidden("package.loadlib") }
  function globals.require(name)
    if loaded[name] == nil then
      loaded[name] = dofile(tostring(name):gsub("%.", "/") .. ".lua") or true
    end
    return loaded[name]
  end
end

-- Lua suspends the clock's hook in finalizers and while it handles the hook's own error.
local function keep_within_budget(globals)
  function globals.setmetatable(object, metatable)
    if type(metatable) == "table" and rawget(metatable, "__gc") ~= nil then
      error("__gc is not available in a recipe", 2)
    end
    return setmetatable(object, metatable)
  end
  function globals.getmetatable(object)
    return type(object) == "table" and getmetatable(object) or nil
  end
  function globals.xpcall(action, handler, ...)
    local results = table.pack(pcall(action, ...))
    if not results[1] then
      return false, handler(results[2])
    end
    return table.unpack(results, 1, results.n)
  end
end

local function add_trusted(globals)
  globals.io.popen, globals.package.loadlib = io.popen, package.loadlib
  globals.os.execute, globals.os.tmpname = os.execute, os.tmpname
  function globals.os.remove(path)
    return os.remove(source.locate(path))
  end
  function globals.os.rename(from, to)
    return os.rename(source.locate(from), source.locate(to))
  end
end

local sandbox = { text_of = text_of }

function sandbox.create()
  local globals = pick(
    _G,
    [[_VERSION assert collectgarbage error ipairs next pairs pcall rawequal rawget rawlen rawset
      select tonumber type]]
  )
  globals._G, sandbox.globals = globals, globals
  for name in ("coroutine math string table utf8"):gmatch("%S+") do
    globals[name] = copy(_G[name])
  end
  -- A recipe gives the same schedule on every run.
  math.randomseed(0)
  add_input_and_output(globals)
  add_loaders(globals)
  add_lua51(globals)
  keep_within_budget(globals)
  if native.limits.trusts_input then
    add_trusted(globals)
  end
  return globals
end

return sandbox
