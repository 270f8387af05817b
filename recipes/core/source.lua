-- The user's Lua files: loading them, and finding the line that is to blame.

local source = {}

local loaded_paths = {}

-- Paths in a recipe are relative to it.
function source.resolve(path)
  return path:sub(1, 1) == "/" and path or (native.path:match("^.*/") or "") .. path
end

function source.exists(path)
  local file = io.open(path)
  return file ~= nil and file:close()
end

-- Returns the file as a function, or nil and a message.
function source.load_file(path, globals)
  local file <close>, problem = io.open(path, "rb")
  local text
  if file then
    text, problem = file:read("a")
  end
  if not text then
    return nil, ("cannot read '%s': %s"):format(path, problem:match("[^:]*$"):gsub("^ ", ""))
  end
  if text:find("^\255\254") or text:find("^\254\255") then
    return nil, ("'%s' is saved as UTF-16; save it as UTF-8"):format(path)
  end
  loaded_paths[#loaded_paths + 1] = path
  text = text:gsub("^\239\187\191", ""):gsub("^#[^\r\n]*", "")
  return load(text, "@" .. path, "t", globals)
end

-- The innermost line of the user's that `thread` is running.
function source.caller(thread)
  for level = 0, math.maxinteger do
    local frame = debug.getinfo(thread, level, "Sl")
    if not frame then
      return native.path, 1
    elseif frame.source:sub(1, 1) == "@" and frame.currentline > 0 then
      return frame.source:sub(2), frame.currentline
    end
  end
end

-- Takes the position off a Lua error. Returns the file and line, if they are the user's, and the
-- message.
function source.split_error(problem)
  if type(problem) ~= "string" and type(problem) ~= "number" then
    return nil, nil, ("the recipe raised a %s value as an error"):format(type(problem))
  end
  problem = tostring(problem)
  local place, line, message = problem:match("^([^\n]-):(%d+): (.*)$")
  if not place then
    return nil, nil, problem
  elseif place:find("^%[gpuopt%]") then
    return source.split_error(message)
  end
  -- Lua shortens a long path from the front.
  local tail = place:match("^%.%.%.(.+)$")
  for _, path in ipairs(loaded_paths) do
    if path == place or (tail and path:sub(-#tail) == tail) then
      local inner_file, inner_line, rest = source.split_error(message)
      return inner_file or path, inner_line or math.tointeger(line), rest
    end
  end
  return nil, nil, problem
end

return source
