-- Schemes in which each thread works alone. One that does not suit a kernel returns false.

local chip = require("auto.chip")
local graph = require("auto.graph")
local kernel = require("auto.kernel")
local lengths = require("auto.lengths")
local lists = require("auto.lists")
local times = require("auto.script").times

local pointwise = {}

-- A statement that costs more is not worth repeating in a thread's code.
local LIGHT, HEAVY = 60, 400
local MOST_UNROLLED = 64

local function is_flat(k)
  return k.is_chain and #k.inner == 0
end

local function is_box(k)
  return lists.all(k.parallel, function(loop)
    return #loop.follows == 0 and #loop.carries == 0
  end)
end

local function fastest_loop(k, access)
  return lists.cheapest(k.parallel, function(loop)
    return graph.varies(access, loop) and graph.move(access, loop) or math.huge
  end)
end

local function spanning_access(k, writes)
  return lists.filter(k.accesses, function(access)
    return access.writes == writes
      and not access.indirect
      and lists.all(k.parallel, function(loop)
        return graph.varies(access, loop)
      end)
  end)
end

-- Whether some array is read at several places, so that neighbouring iterations share elements.
local function is_stencil(k)
  return lists.find(k.accesses, function(one)
    return lists.find(k.accesses, function(other)
      return one.array == other.array and one.subscripts ~= other.subscripts
    end)
  end)
end

-- Returns the loops along which the target and a source run, if they differ, and both accesses.
function pointwise.find_transposed(k)
  local target = spanning_access(k, true)[1]
  local source = target
    and lists.find(spanning_access(k, false), function(access)
      return fastest_loop(k, access) ~= fastest_loop(k, target)
    end)
  if source and is_flat(k) then
    return fastest_loop(k, target), fastest_loop(k, source), target, source
  end
end

function pointwise.transposition(k)
  local _, _, target, source = pointwise.find_transposed(k)
  local is_alone = #k.statements == 1 and k.depth == 0 and not k.is_ragged
  if not (source and is_alone) or k:is_written(source.array) or next(k.context.sizes) then
    return false
  end
  k:begin(nil, "%s and %s run along different loops.", source.array, target.array)
  local options = { statement = k.s, kernel = k:choose_name("transpose") }
  options.threads = k:size("threads", { 256, 512, 1024 })
  k.script:call('require("transpose").schedule', options)
end

local function unroll_inner(k)
  local copies = 1
  for at = #k.inner, 1, -1 do
    local loop = k.inner[at]
    copies = copies * (loop.trips or math.huge)
    if loop.marked or loop.loaded or k.main.cost > HEAVY then
      return
    elseif copies > MOST_UNROLLED or copies * k.main.cost > MOST_UNROLLED * LIGHT then
      if at == #k.inner then
        k:unroll(loop.name, k:size("unrolling", { 4, 2, 8 }))
      end
      return
    end
    k:unroll(loop.name, 0)
  end
end

-- Gives each thread several iterations of `loop`, a block's width apart. They go through the inner
-- loops together, so their loads are in flight at once.
local function take_several(k, loop, blocks, name)
  local is_uniform = lists.all(k.inner, function(inner)
    return graph.is_plain(inner) and not graph.is_ragged(inner, k.depth)
  end)
  local may_repeat = k.is_chain and is_uniform and k.main.cost <= HEAVY
  local points = may_repeat and k:size("points", { 4, 2, 1 })
  blocks[#blocks + 1] = k:tile(loop, times(256, points or 1), "block")
  local point = points and k:tile(loop, 256, "point", { cyclic = true })
  if point then
    k:arrange(blocks, { loop.name }, lists.pluck(k.inner, "name"), { point })
  end
  k:launch(name or "points", blocks, { loop.name })
  if point then
    k:unroll(point, 0)
    k:hold_accumulators()
    unroll_inner(k)
  end
end

-- Whether a point waits for one read before it can start another.
local function is_gather(k)
  return k:cost() <= LIGHT and lists.find(k.accesses, function(access)
    return access.indirect and not k:is_written(access.array)
  end)
end

local function walk(k, loop, vector)
  if vector == 1 and k.depth == 0 and is_gather(k) then
    return take_several(k, loop, {}, "elements")
  end
  local threads = k:size("threads", { 256, 512, 1024 })
  local block = k:tile(loop, times(threads, vector), "block")
  if vector == 1 then
    return k:launch("elements", { block }, { loop.name })
  end
  k:launch("elements", { block }, { k:tile(loop, vector, "thread") })
  k.script:call("vectorize", k.s, loop.name)
end

local function vector_along(k, loop)
  local accesses = graph.accesses(k.statements)
  local is_light = #loop.statements == #k.statements and k:cost() <= LIGHT
  return is_light and kernel.is_contiguous(accesses, loop) and k.vector or 1
end

function pointwise.line(k)
  if #k.parallel ~= 1 or not is_flat(k) then
    return false
  end
  k:begin(nil, "Neighbouring threads take neighbouring values of %s.", k.x.name)
  walk(k, k.x, #k.x.follows == 0 and vector_along(k, k.x) or 1)
end

function pointwise.is_collapsible(k)
  local is_dense = #k.parallel >= 2 and spanning_access(k, true)[1] and is_box(k)
  return is_dense and is_flat(k) and not is_stencil(k)
end

-- Merges the parallel loops in the order of `target`. Returns the new loop and the fastest old one.
local function collapse(k, target)
  local loops = lists.slice(k.parallel, 1)
  table.sort(loops, function(first, second)
    local one, other = graph.move(target, first), graph.move(target, second)
    return one > other or (one == other and first.level < second.level)
  end)
  local element = { name = k:fresh("element"), step = 1 }
  k:begin(nil, "Threads walk through %s in the order of its elements.", target.array)
  k.script:call("collapse", k.s, lists.pluck(loops, "name"), element.name)
  return element, loops[#loops]
end

-- One loop over all elements keeps every thread busy, whatever the extents turn out to be.
function pointwise.collapsed(k)
  if not pointwise.is_collapsible(k) then
    return false
  end
  local element, fastest = collapse(k, spanning_access(k, true)[1])
  local is_dense = #spanning_access(k, true) + #spanning_access(k, false) == #k.accesses
  walk(k, element, is_dense and vector_along(k, fastest) or 1)
end

-- Whether the access goes on where a loop ends. Sizes that are all unlike stand for any.
local function is_gapless(k, access)
  local count, sizes = 0, {}
  setmetatable(sizes, {
    __index = function(_, name)
      count = count + 1
      sizes[name] = 1009 * count + count * count
      return sizes[name]
    end,
  })
  local function value(text)
    return text and lengths.evaluate(text, sizes) or math.huge
  end
  return lists.all(lists.slice(k.parallel, 2), function(loop)
    local span = value(access.strides[loop.level]) * value(loop.length)
    return span < math.huge and span == value(access.strides[loop.level - 1])
  end)
end

-- Whether each point has a few bytes of each array to itself, such as the colours of a pixel.
local function is_interleaved(k)
  local accesses, has_fields = graph.distinct(k.accesses), false
  for _, access in ipairs(#k.statements == 1 and accesses or {}) do
    local move = graph.move(access, k.x)
    local fields = lists.filter(accesses, function(other)
      return other.array == access.array
    end)
    local is_own = tonumber(access.strides[k.x.level]) and #fields <= move
    local is_small = move == 0 or is_own and move * access.bytes <= 4
    if access.indirect or access.conditional or not (is_small and is_gapless(k, access)) then
      return false
    end
    has_fields = has_fields or move > 1
  end
  return has_fields and is_flat(k) and is_box(k) and k:cost() <= 2 * LIGHT
end

-- The fields of four points make up whole words.
function pointwise.interleaved(k)
  local target = spanning_access(k, true)[1]
  if not (target and is_interleaved(k)) or #k.wide < #k.parallel then
    return false
  elseif #k.parallel > 1 then
    return walk(k, (collapse(k, target)), 4)
  end
  k:begin(nil, "A thread takes four values of %s, whose fields make up whole words.", k.x.name)
  walk(k, k.x, 4)
end

-- Tiles x and y for a block, and gives each thread `points` neighbouring values of `deep`. A short
-- loop over `components` lies along the lanes, before x.
local function lay_tiles(k, y, deep, width, height, points, components)
  local blocks = k:other_loops(k.x, y, deep, components)
  if deep and deep ~= y then
    blocks[#blocks + 1] = k:tile(deep, points, "block")
  end
  blocks[#blocks + 1] = k:tile(y, deep == y and times(height, points) or height, "block")
  local row = deep == y and k:tile(y, points, "thread") or y.name
  blocks[#blocks + 1] = k:tile(k.x, width, "block")
  local first = { components and components.name }
  k:arrange(blocks, { row, k.x.name }, first, lists.pluck(k.inner, "name"), { deep and deep.name })
  k:launch("tiles", blocks, lists.join(first, { k.x.name, row }))
  if deep then
    k:unroll(deep.name, 0)
  end
end

-- Accesses run along two loops, in a nest that is no plain transposition. A warp takes a patch of
-- both, so that it uses most of each sector either way.
function pointwise.crossed(k)
  local y = is_flat(k) and lists.find(lists.without(k.wide, { k.x }), function(loop)
    return lists.find(k.accesses, function(access)
      return graph.move(access, loop) == 1 and graph.move(access, k.x) > chip.SECTOR
    end)
  end)
  if not y or not k.is_ragged then
    return false
  end
  k:begin(nil, "Memory runs along %s and %s, so a warp takes a patch of both.", y.name, k.x.name)
  local width = k:size("width", { math.max(4, chip.SECTOR // k.bytes), 16 }, k.x)
  lay_tiles(k, y, nil, width, k:size("height", { 32, 16 }, y))
end

function pointwise.stencil(k)
  local y = k:next_loop(k.x)
  if not (y and is_flat(k) and is_box(k)) or k.main.cost > HEAVY or graph.is_short(k.x) then
    return false
  end
  local deep = k:next_loop(k.x, y) or y
  k:begin(
    nil,
    "A thread takes a short run along %s, in which it reads each element once.",
    deep.name
  )
  local is_wide = kernel.stride_cost(k.accesses, k.x) <= 0 and (k.x.trips or 128) >= 128
  local width = k:size("width", is_wide and { 128, 64, 256 } or { 32, 64 }, k.x)
  local components = lists.find(lists.without(k.parallel, k.wide), function(loop)
    return kernel.stride_cost(k.accesses, loop) < kernel.stride_cost(k.accesses, k.x) and not is_wide
  end)
  local heights = components and { 2, 1 } or is_wide and { 2, 1, 4 } or { 8, 4, 16 }
  local height = k:size("height", heights, y)
  lay_tiles(k, y, deep, width, height, k:size("run", { 4, 2, 8 }, deep), components)
end

function pointwise.several(k)
  k:begin(nil, "A thread takes several values of %s at once.", k.x.name)
  local others = k:other_loops(k.x)
  k:arrange(others, { k.x.name })
  take_several(k, k.x, others)
end

-- As `collapsed`, for nests with reuse or inner loops.
function pointwise.packed(k)
  local target = lists.find(graph.accesses(k.statements), function(access)
    return access.writes and not access.indirect
  end)
  if #k.parallel < 2 or not (target and is_box(k)) then
    return false
  end
  take_several(k, (collapse(k, target)), {})
end

-- A transposition whose source has short rows. A thread reads one, and writes across the target's.
function pointwise.spread(k)
  local along, across = pointwise.find_transposed(k)
  if not (along and across.trips) then
    return false
  end
  k:begin(nil, "A thread takes one value of %s, and all of %s.", along.name, across.name)
  local blocks = k:other_loops(along, across)
  k:arrange(blocks, { along.name, across.name })
  blocks[#blocks + 1] = k:tile(along, 256, "block")
  k:launch("points", blocks, { along.name })
  k:unroll(across.name, 0)
end

-- The points of a thread go through the inner loops together, and share what is the same for them.
function pointwise.jammed(k)
  local y = k:next_loop(k.x)
  local is_uniform = lists.all(k.inner, function(loop)
    return graph.is_plain(loop) and not graph.is_ragged(loop, k.depth)
  end)
  if
    not (y and k.is_chain and is_uniform)
    or #k.inner == 0
    or k.is_ragged
    or k.main.cost > HEAVY
  then
    return false
  end
  k:begin(
    nil,
    "A thread takes several values of %s through loop %s at once.",
    y.name,
    k.inner[1].name
  )
  local points = k:size("points", k.bytes <= 4 and { 8, 4, 2 } or { 4, 2, 8 }, y)
  lay_tiles(k, y, y, k:size("width", { 32, 64 }, k.x), k:size("height", { 4, 8, 2 }, y), points)
  k:hold_accumulators()
  unroll_inner(k)
end

local function one_point_each(k)
  local y = k:next_loop(k.x)
  if y and not k.is_ragged then
    k:begin(nil, "A thread takes one value of %s and %s.", y.name, k.x.name)
    local blocks = k:other_loops(k.x, y)
    blocks[#blocks + 1] = k:tile(y, k:size("height", { 8, 4, 16 }, y), "block")
    blocks[#blocks + 1] = k:tile(k.x, k:size("width", { 32, 64 }, k.x), "block")
    k:arrange(blocks, { y.name, k.x.name })
    return k:launch("points", blocks, { k.x.name, y.name })
  end
  k:begin(nil, "A thread takes one value of %s.", k.x.name)
  -- Small blocks spread few threads with much to do over more multiprocessors.
  local threads = k:size("threads", is_flat(k) and { 256, 512, 1024 } or { 64, 32, 128, 256 }, k.x)
  k:launch("points", k:tile_x(threads), { k.x.name })
end

-- Points that share no read, as in a sum over a middle axis, gain nothing from going together, and
-- may be too few for that.
function pointwise.streams(k)
  local long = lists.filter(k.inner, graph.is_long)
  local is_sum = #long == 1 and long[1] == k.inner[1] and k:has_fixed_inner_loops(2 * LIGHT)
  local sum = is_sum and #k.wide > 1 and long[1]
  local reads = lists.filter(sum and k.accesses or {}, function(access)
    return graph.follows(access, sum)
  end)
  local are_streams = lists.all(reads, function(access)
    return not access.indirect and lists.all(k.wide, function(loop)
      return graph.varies(access, loop) and graph.move(access, loop) ~= graph.move(access, sum)
    end)
  end)
  if #reads == 0 or not are_streams or k.is_ragged then
    return false
  end
  one_point_each(k)
  k:hold_accumulators()
  if #k.inner > 1 then
    return unroll_inner(k)
  end
  k:unroll(sum.name, k:size("unrolling", { 8, 4, 16 }))
end

function pointwise.unrolled(k)
  if #k.inner == 0 or not k.is_chain or #k.inner[#k.inner].statements > 1 then
    return false
  end
  one_point_each(k)
  k:hold_accumulators()
  unroll_inner(k)
end

pointwise.plain = one_point_each

return pointwise
