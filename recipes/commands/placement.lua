-- Where arrays are kept. The compiler makes, distributes and synchronises the copies, so here they
-- only get their statement numbers.

local args = require("core.args")
local edit = require("core.edit")
local nest = require("core.nest")

local commands = {}

-- Reads `[s,] start, array, ...`, and returns the statement, the loop, its level and the rest.
local function read_start(...)
  local first, second, third = ...
  local has_statement = type(first) ~= "string"
    and (type(second) ~= "string" or type(third) == "string")
  local all = table.pack(args.with_statement(has_statement, ...))
  local array = nest.array(all[3])
  local s, loop = nest.locate(all[1], all[2], { array = array })
  return s, loop, array, table.unpack(all, 4, all.n)
end

local function stage(s, loop, request, copy_loops)
  if edit.is_virtual(s) then
    return
  end
  edit.on_loop("stage", s, loop.name, request)
  local _, level = nest.resolve(s, loop.dim or loop.name)
  for _, direction in ipairs({ { "reads", "the copy-in" }, { "writes", "the copy-out" } }) do
    for _, other in ipairs(nest.inside(s, loop.name)) do
      if nest.statement(other)[direction[1]][request.array] then
        local role = ("%s of '%s'"):format(direction[2], request.array)
        edit.add_virtual(s, role, level - 1, copy_loops)
        break
      end
    end
  end
end

function commands.copy_to_shared(...)
  local s, loop, array, layout = read_start(...)
  if layout ~= nil and type(layout) ~= "table" then
    layout = { transposed = true, padding = args.integer(layout, "the alignment") }
  end
  layout =
    args.options(layout, "the layout", { "transposed", "padding", "swizzle", "pack", "window" })
  local padding = args.integer(layout.padding or 1, "the padding")
  local copy_loops = {}
  for _, dim in ipairs({ "ty", "tx" }) do
    local level = nest.find(s, dim)
    local is_inside = level and level >= select(2, nest.resolve(s, loop.dim or loop.name))
    copy_loops[#copy_loops + 1] = is_inside and dim or nil
  end
  stage(s, loop, {
    array = array,
    memory = "shared",
    transposed = layout.transposed and true,
    padding = padding ~= 1 and padding,
    swizzle = layout.swizzle ~= nil and args.integer(layout.swizzle, "the swizzle"),
    pack = layout.pack ~= nil and args.text(layout.pack, "the pack's name"),
    window = layout.window ~= nil and args.integer(layout.window, "the window"),
  }, copy_loops)
end

-- CUDA-CHiLL moves loops before it copies to registers. The compiler has no need of that, so only
-- the level numbers follow.
local function renumber_for_registers(s, start)
  local levels, tx, ty = nest.levels(s), nest.find(s, "tx"), nest.find(s, "ty")
  if not tx or not ty then
    return
  end
  local anchor = levels[ty + 1] and levels[ty + 1].name ~= "" and levels[ty + 1] or levels[ty]
  local tx_level = levels[tx]
  if ty > tx then
    edit.move_level(levels, ty, tx + 1)
  else
    edit.move_level(levels, tx, ty)
  end

  local deeper, start_level = {}, nil
  for at, level in ipairs(levels) do
    start_level = level.loop == start and at or start_level
    if at > args.index_of(levels, anchor) and level.name ~= "" then
      deeper[#deeper + 1] = at
    end
  end
  tx = args.index_of(levels, tx_level)
  if #deeper == 1 and (start_level < tx or start_level >= deeper[1]) then
    table.insert(levels, deeper[1] + 1, { name = "" })
    edit.move_level(levels, deeper[1], tx)
  end
  edit.set_levels(s, levels, true)
end

function commands.copy_to_registers(...)
  local s, loop, array = read_start(...)
  renumber_for_registers(s, loop)
  stage(s, loop, { array = array, memory = "registers" }, {})
end

local function rank_of(s, start, array)
  local rank = 0
  for _, other in ipairs(nest.inside(s, start.name)) do
    for _, access in ipairs(native.accesses(other)) do
      if access.array == array or access.array:match("^[^.]*") == array then
        rank = math.max(rank, #access.dimensions)
      end
    end
  end
  return rank
end

local function no_effect(option, reason)
  native.remark(("%s: %s has no effect, since %s"):format(args.command, option, reason))
end

local function is_set(flag)
  return flag and flag ~= 0
end

local function bare_copy(s, loop, array, copy_loops, ...)
  local extra_read, fastest_dim, stride, alignment, is_shared = ...
  fastest_dim = args.integer(fastest_dim or -1, "the fastest dimension")
  stride = args.integer(stride or 1, "the stride")
  alignment = args.integer(alignment or 1, "the alignment")
  if edit.is_virtual(s) then
    return
  end
  local rank = rank_of(s, loop, array)
  if rank > 0 and (fastest_dim < -1 or fastest_dim >= rank) then
    args.reject(fastest_dim, "the fastest dimension", ("from -1 to %d"):format(rank - 1))
  elseif stride < 0 then
    args.reject(stride, "the stride", "0 or more")
  end

  local request = { array = array, memory = is_set(is_shared) and "shared" or "registers" }
  if is_set(is_shared) then
    request.transposed, request.padding = fastest_dim == 0, alignment ~= 1 and alignment
  end
  stage(s, loop, request, copy_loops)

  if is_set(extra_read) then
    no_effect("extra_read", "the compiler knows where a wider copy is safe")
  end
  if stride ~= 1 then
    no_effect("the stride", "regular gaps are always squeezed out")
  end
  if not is_set(is_shared) and (fastest_dim ~= -1 or alignment ~= 1) then
    no_effect("the layout", "a copy that is not shared is kept in registers")
  elseif fastest_dim > 0 and fastest_dim < rank - 1 then
    no_effect("the fastest dimension", "only the first or the last can be contiguous")
  end
end

function commands.datacopy(...)
  local all = table.pack(read_start(...))
  -- Plain CHiLL has no list of names.
  if type(all[4]) ~= "table" then
    return bare_copy(all[1], all[2], all[3], {}, table.unpack(all, 4, all.n))
  end
  all[4] = args.list(all[4], "the names of the copy loops", args.text)
  bare_copy(table.unpack(all, 1, all.n))
end

-- A register copy holds block and thread indices fixed by itself.
function commands.datacopy_privatized(...)
  local all = table.pack(read_start(...))
  local s, start, is_shared = all[1], all[2], is_set(all[9])
  local order, spanned = nest.names_of(nest.loops(s)), {}
  for _, reference in ipairs(args.list(all[4], "the fixed loops", args.loop)) do
    local fixed = nest.resolve(s, reference)
    if args.index_of(order, fixed.name) < args.index_of(order, start.name) then
      args.fail("loop '%s' is outside loop '%s', where the copy starts", fixed.name, start.name)
    end
    local is_private = fixed.dim and (not is_shared or fixed.dim:find("^b"))
    spanned[#spanned + 1] = not is_private and fixed or nil
  end
  all[4] = {}
  bare_copy(table.unpack(all, 1, math.max(all.n, 4)))
  for _, loop in ipairs(spanned) do
    local text = "the copy of '%s' covers all of loop '%s', unless that is mapped to %s"
    native.remark(text:format(all[3], loop.name, is_shared and "blocks" or "blocks or threads"))
  end
end

function commands.copy_to_constant(...)
  local _, array = args.with_statement(type((...)) == "number", ...)
  nest.apply("place", { array = nest.array(array), placement = "constant" })
end
commands.copy_to_constant_no_tile = commands.copy_to_constant

function commands.copy_to_texture(...)
  local _, array, options = args.with_statement(type((...)) == "number", ...)
  local filter = args.options(options, "the options", { "filter" }).filter
  if filter ~= nil and filter ~= "linear" then
    args.reject(filter, "the filter", '"linear"')
  end
  array = nest.array(array)
  nest.apply("place", { array = array, placement = "texture", linear_filter = filter ~= nil })
end

return commands
