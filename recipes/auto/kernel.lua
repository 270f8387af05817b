-- One kernel in the making: its loops by role, and the steps that all schemes are made of.
--
-- `main` is the statement that does most of the work, and `s` its number. Its loops are the
-- `outer` ones, which stay sequential, the `parallel` ones, and the `inner` ones. `x` is the
-- parallel loop along which memory is closest together.

local chip = require("auto.chip")
local graph = require("auto.graph")
local lengths = require("auto.lengths")
local lists = require("auto.lists")
local nest = require("core.nest")
local script = require("auto.script")

local kernel = {}
kernel.__index = kernel

local function names_of(loops)
  return lists.pluck(loops, "name")
end

-- What it costs to lay `loop` along the threads of a warp: the sectors that they touch beyond those
-- of contiguous accesses, less a little for each access that is contiguous.
function kernel.stride_cost(accesses, loop)
  local cost = 0
  for _, access in ipairs(accesses) do
    local move = graph.move(access, loop)
    local waste = math.min(move, math.max(2, chip.SECTOR / access.bytes)) - 1
    cost = cost + (move == 0 and 0 or move == 1 and -0.25 or waste) * (access.writes and 1.5 or 1)
  end
  return cost
end

-- A local matrix that other kernels use too lies in device memory, and counts as an array.
local function reveal_scratch(all, statements)
  local is_outside = {}
  for _, statement in ipairs(lists.without(all, statements)) do
    for _, variable in ipairs(lists.pluck(statement.accesses, "variable")) do
      is_outside[variable] = true
    end
  end
  for _, statement in ipairs(statements) do
    for _, access in ipairs(statement.accesses) do
      local moving = lists.filter(statement.loops, function(loop)
        return graph.varies(access, loop)
      end)
      access.temporary = access.temporary and not (is_outside[access.variable] and #moving > 1)
    end
  end
end

-- Where an inner loop looks values up, as along a ray, a table that a thread reads once says nothing
-- of which points are neighbours.
local function telling_accesses(k)
  local function along_inner(access)
    return lists.find(k.inner, function(loop)
      return graph.follows(access, loop)
    end)
  end
  local looks_up = lists.find(k.accesses, function(access)
    return access.indirect and #access.counts > 1 and along_inner(access)
  end)
  return lists.filter(k.accesses, function(access)
    return not looks_up or access.writes or along_inner(access)
  end)
end

-- `context` has the `script`, the `graph`, the `sizes` and the kernel names that are `taken`.
function kernel.new(context, found)
  local self = setmetatable({ context = context, script = context.script }, kernel)
  self.statements, self.depth, self.kind = found.statements, found.depth, found.kind
  self.version = found.version
  reveal_scratch(context.graph.statements, self.statements)
  self.main = graph.main_of(self.statements)
  self.s, self.accesses = self.main.number, graph.accesses({ self.main })
  self.outer = lists.slice(self.main.loops, 1, self.depth)
  local find = self.kind == "total" and graph.parallel_or_reduction_loops or graph.parallel_loops
  self.parallel = self.kind == "block" and {} or find(self.statements, self.depth)
  self.inner = lists.without(lists.slice(self.main.loops, self.depth + 1), self.parallel)
  -- Whether the other statements only stand before and after loops of the main one.
  self.is_chain = #graph.loops_in(self.statements, 0) == #self.main.loops
  self.is_ragged = lists.find(self.parallel, function(loop)
    return graph.is_ragged(loop, self.depth)
  end) ~= nil

  local long = lists.filter(self.parallel, graph.is_long)
  self.wide = #long > 0 and long or self.parallel
  local all = graph.accesses(self.statements)
  local telling = telling_accesses(self)
  self.x = lists.cheapest(self.wide, function(loop)
    return kernel.stride_cost(telling, loop) + kernel.stride_cost(all, loop) / 64
  end)
  self.bytes = 1
  for _, access in ipairs(self.main.accesses) do
    self.bytes = math.max(self.bytes, access.bytes)
  end
  self.vector = math.max(1, math.min(4, chip.WIDEST_ACCESS // self.bytes))
  return self
end

-- The kernel that the loop at the same depth around statement `s` has become.
function kernel:read_again(s, version)
  s = s or self.s
  local survey = graph.read(self.context.reassociate, s)
  lengths.note_typical(survey.loops, self.context.typical)
  local found = { depth = self.depth, kind = self.kind, version = version or self.version }
  found.statements = survey.numbered[s].loops[self.depth + 1].statements
  return kernel.new(self.context, found)
end

-- The long parallel loop that comes next after the given ones, from the inside out.
function kernel:next_loop(...)
  return table.remove(lists.without(self.wide, { ... }))
end

-- Whether every access of `accesses` stays in place along `loop`, or moves on by one element.
function kernel.is_contiguous(accesses, loop)
  local moves = false
  for _, access in ipairs(accesses) do
    local is_strided = graph.move(access, loop) > 1
      or graph.varies(access, loop) and (access.strides[loop.level] or ""):find("%a")
    if access.indirect or access.conditional or is_strided then
      return false
    end
    moves = moves or graph.varies(access, loop)
  end
  return moves
end

function kernel:cost()
  local cost = 0
  for _, statement in ipairs(self.statements) do
    cost = cost + statement.cost
  end
  return cost
end

-- Whether the main statement costs at most `cost`, and has all inner loops, with affine bounds.
function kernel:has_fixed_inner_loops(cost)
  return self.is_chain
    and #self.inner > 0
    and self.main.cost <= cost
    and lists.all(self.inner, graph.is_plain)
end

-- Whether the terms of `sum` differ from row to row.
function kernel:is_triangular(sum)
  return graph.is_ragged(sum, self.depth) or lists.find(self.parallel, function(loop)
    return lists.contains(loop.follows, sum.level)
  end) ~= nil
end

-- The names for cutting `sum` into slabs, which all rows must share.
function kernel:slab_names(sum, slab)
  return { l1_control = slab, l1_fixed = self:is_triangular(sum) or nil }
end

-- Whether it updates a matrix by the few terms that one step of a host loop brings.
function kernel:is_one_step()
  return lists.find(self.inner, function(loop)
    return loop.trips and lists.contains(loop.follows, self.depth)
  end) ~= nil
end

function kernel:is_written(array, statements)
  return lists.find(graph.accesses(statements or self.statements), function(access)
    return access.writes and access.array == array
  end) ~= nil
end

-- `wanted`, changed if one of the kernel's loops had that name to begin with.
function kernel:fresh(wanted)
  return graph.fresh_name(self.statements, wanted)
end

-- A tunable of the values that `loop` can fill, or its length if it can fill none.
function kernel:size(name, values, loop)
  local most = loop and loop.trips or math.huge
  local useful = lists.filter(values, function(value)
    return value <= most
  end)
  if values[1] > most then
    return math.max(most, 1)
  end
  return self.script:tunable(name, useful)
end

local function present_order(s, last)
  local order = {}
  for _, loop in ipairs(nest.loops(s)) do
    order[#order + 1] = loop.name
    if loop.name == last then
      break
    end
  end
  return order
end

-- Tiles `loop` by `size` iterations, and returns the control loop. With `options.cyclic` that goes
-- inside. `options.tile` renames the tile loop, and `options.s` is the statement to go by.
function kernel:tile(loop, size, role, options)
  options = options or {}
  local s, control, order = options.s or self.s, self:fresh(loop.name .. "_" .. role), {}
  local tile = options.tile or loop.name
  local pair = options.cyclic and { tile, control } or { control, tile }
  if self.is_ragged and not options.in_place and lists.contains(self.parallel, loop) then
    -- Tiles that start from the outside lie on a grid, whatever the other loops' indices are.
    local own = lists.filter(present_order(s, loop.name), function(name)
      return self.origins[name] == loop
    end)
    order = lists.join(names_of(self.outer), own, pair)
  elseif options.cyclic then
    order = lists.join(lists.without(present_order(s, loop.name), { loop.name }), pair)
  end
  self.origins[control] = loop
  local names = { l1_control = control, l1_tile = options.tile }
  self.script:call(
    "tile_by_index",
    s,
    { loop.name },
    { script.times(size, loop.step) },
    names,
    order
  )
  return control
end

-- Puts the lists of names one after another inside the outer loops.
function kernel:arrange(...)
  local order = lists.join(names_of(self.outer), ...)
  local present = lists.slice(present_order(self.s), 1, #order)
  if table.concat(order, " ") ~= table.concat(present, " ") then
    self.script:call("permute", self.s, order)
  end
end

-- The parallel loops other than the given ones, by name. Each of their iterations gets its blocks.
function kernel:other_loops(...)
  return names_of(lists.without(self.parallel, { ... }))
end

-- Tiles x alone, from wherever it starts, and returns the loops that go to blocks.
function kernel:tile_x(size)
  local others = self:other_loops(self.x)
  self:arrange(others, { self.x.name })
  return lists.join(others, { self:tile(self.x, size, "block", { in_place = true }) })
end

-- Repeats a loop's body `count` times, 0 meaning fully, and leaves the order as it is.
function kernel:unroll(name, count, s)
  self.script:call("unroll", s or self.s, name, count, { jam = false })
end

-- The name of the loop that is now directly around statement `s`.
function kernel.innermost(s)
  return table.remove(present_order(s))
end

function kernel:reduce(loop, combining)
  local updates = lists.filter(loop.carries, function(dependence)
    return dependence.reducible and not dependence.permitted
  end)
  if #updates == 0 or self.reduced[loop] then
    return
  end
  self.reduced[loop] = true
  local s = graph.number_of(loop.statements)
  if combining == "atomic" or lists.contains(lists.pluck(loop.carries, "indirect"), true) then
    self.script:call("reduce", s, loop.name, { combine = "atomic" })
  else
    self.script:call("reduce", s, loop.name)
  end
end

-- Starts a scheme: says what it does, and permits the updates that cross parallel loops.
function kernel:begin(combining, pattern, ...)
  self.origins, self.reduced = {}, { [self.part and self.part.sum or false] = true }
  self.script:section(pattern, ...)
  for _, dependence in ipairs(graph.within(self.statements, self.depth)) do
    for _, loop in ipairs(self.parallel) do
      if graph.crosses(dependence, loop) then
        self:reduce(dependence.source.loops[dependence.level], combining)
      end
    end
  end
end

local function with_part(k, sum, name)
  local part = { name = name, sum = sum }
  return setmetatable({ part = part, outer = lists.join(k.outer, { part }) }, { __index = k })
end

-- Gives each run of `length` iterations of the inner loop `sum` its own blocks. Returns the kernel
-- of one such `part`, for a scheme to lay out.
function kernel:cut_for_blocks(sum, length)
  self.reduced = {}
  self:reduce(sum)
  local name = self:fresh(sum.name .. "_part")
  local order = lists.join(names_of(self.outer), { name })
  local size = script.times(length, sum.step)
  self.script:call("tile_by_index", self.s, { sum.name }, { size }, { l1_control = name }, order)
  return with_part(self, sum, name)
end

-- The same, but the iterations, or runs of `length` of them, are distributed cyclically over
-- `count` parts. With runs, the part has a loop `round` over them.
function kernel:deal_to_blocks(sum, count, length)
  self.reduced = {}
  self:reduce(sum)
  local name = self:fresh(sum.name .. "_part")
  local cycle, size = sum.name, script.times(count, sum.step)
  if length then
    cycle, size = self:fresh(sum.name .. "_round"), count
    local run = script.times(length, sum.step)
    self.script:call("tile_by_index", self.s, { sum.name }, { run }, { l1_control = cycle })
  end
  local names, order = { l1_control = cycle, l1_tile = name }, names_of(self.outer)
  self.script:call("tile_by_index", self.s, { cycle }, { size }, names, lists.join(order, { name }))
  local dealer = with_part(self, sum, name)
  dealer.part.round = length and cycle
  return dealer
end

function kernel:choose_name(wanted)
  wanted = self.script.prefix .. wanted
  local name, count = wanted, 1
  while (self.context.taken[name] or self) ~= self do
    count = count + 1
    name = wanted .. "_" .. count
  end
  self.context.taken[name] = self
  return name
end

-- Loops of sibling nests would follow a mapped loop of their name, so such a one is renamed.
function kernel:set_apart(entries, role)
  local others = lists.without(self.main.loops[1].statements, self.statements)
  local shared, result = names_of(graph.loops_in(others, 1)), {}
  for at, entry in ipairs(entries) do
    result[at] = entry
    if type(entry) == "table" then
      result[at] = #entry == 1 and self:set_apart(entry, role)[1] or self:set_apart(entry, role)
    elseif lists.contains(shared, entry) then
      result[at] = self:fresh(entry .. "_" .. role)
      self.script:call("rename_index", self.s, entry, result[at])
    end
  end
  return result
end

-- `blocks` are in the order of the nest, and `threads` begin with x.
function kernel:launch(name, blocks, threads)
  local grid = { blocks[#blocks], blocks[#blocks - 1] }
  grid[3] = #blocks > 2 and lists.slice(blocks, 1, #blocks - 2) or nil
  -- Only x can count more than 65,535 parts.
  grid[1] = self.part and { self.part.name, grid[1] } or grid[1]
  local mapping = {
    block = self:set_apart(grid, "each"),
    thread = self:set_apart(threads, "own"),
  }
  self.name = self:choose_name(name)
  self.script:call("cudaize", self.s, self.name, self.context.sizes, mapping)
end

-- The arrays that the main statement updates in one place throughout `loops`. Those that
-- are `staged` may have other references, which the shared copy takes.
function kernel:accumulators(loops, staged)
  local arrays = {}
  for _, written in ipairs(#loops > 0 and self.accesses or {}) do
    local stays = lists.all(graph.accesses(loops[1].statements), function(access)
      return access.array ~= written.array
        or staged and not access.writes and access.subscripts ~= written.subscripts
        or access.subscripts == written.subscripts
          and not access.indirect
          and not lists.find(loops, function(loop)
            return graph.varies(access, loop)
          end)
    end)
    arrays = lists.join(arrays, { written.writes and stays and written.array or nil })
  end
  return arrays
end

-- Keeps the accumulators in registers while the inner loops run. `start` is the outermost of them.
function kernel:hold_accumulators(start, staged)
  -- The blocks of a shared sum collect their parts in registers anyway.
  for _, array in ipairs(self.part and {} or self:accumulators(self.inner, staged)) do
    self.script:call("copy_to_registers", self.s, start or self.inner[1].name, array)
  end
end

-- Widens the stores of the statements that follow the inner loops, along the innermost `x`.
function kernel:vectorize_results(x)
  for _, statement in ipairs(lists.without(self.statements, self.inner[1].statements)) do
    local accesses = graph.accesses({ statement })
    local s = statement.number
    if
      s
      and self.vector > 1
      and kernel.innermost(s) == x.name
      and kernel.is_contiguous(accesses, x)
    then
      self.script:call("vectorize", s, x.name)
    end
  end
end

return kernel
