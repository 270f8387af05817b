-- Blocks factorisations and triangular solves, and lays out their diagonal blocks and panels. The
-- updates of the rest are products like any others.

local chip = require("auto.chip")
local graph = require("auto.graph")
local lists = require("auto.lists")
local nest = require("core.nest")

local elimination = {}

-- A panel's line of this length fits the registers of a thread.
local BLOCK = 32
-- A solve for one vector has no panel, and is bound by the number of its steps.
local LONG_BLOCK = 64
-- So many terms hide the time in which a product reads and writes its result.
local PRODUCT_DEPTH = 256

local function is_small(loop)
  return (loop.trips or math.huge) <= LONG_BLOCK
end

local function is_sequential(loop)
  return not graph.can_spread(loop)
end

-- The loop over the pivots of a diagonal block or a panel: it is short, lies in parallel loops, and
-- holds short parallel loops that start at the pivot.
local function find_pivot_loop(statements, depth)
  local band = graph.band(statements, depth)
  local pivot = lists.find(band, function(loop)
    return #loop.carries > 0
  end)
  local inner = pivot and graph.loops_in(statements, pivot.level) or {}
  local is_found = #inner > 0
    and is_small(pivot)
    and graph.is_long(pivot)
    and is_sequential(pivot)
    and lists.all(lists.join(band, inner), graph.is_plain)
    and lists.all(inner, function(loop)
      return is_small(loop) and #loop.carries == 0 and graph.is_ragged(loop, pivot.level - 1)
    end)
  return is_found and pivot or nil
end

local function has_blocked_steps(statements, depth)
  local is_stepwise = #statements[1].loops[depth + 1].carries > 0
  return is_stepwise and lists.find(graph.branches(statements, depth + 1), function(branch)
    local pivot = find_pivot_loop(branch, depth + 1)
    return pivot and lists.contains(pivot.follows, depth + 1)
  end) ~= nil
end

-- Problems that lie side by side in memory are best left to a thread each.
local function is_interleaved(main, loops)
  return lists.find(loops, function(loop)
    return lists.all(graph.accesses({ main }), function(access)
      return graph.move(access, loop) == 1
    end)
  end) ~= nil
end

local function may_be_elimination(statements, depth, main)
  local loops = lists.slice(main.loops, depth + 1)
  local sequential = lists.find(loops, is_sequential)
  return sequential
    and (sequential.trips or math.huge) > BLOCK
    and lists.all(graph.loops_in(statements, depth), graph.is_plain)
    and lists.find(loops, function(loop)
      return graph.is_ragged(loop, depth) and graph.is_long(loop)
    end)
    and not is_interleaved(main, graph.parallel_loops(statements, depth))
end

-- A backward substitution usually adds its terms in the opposite order to that of the pivots.
local function permit_sums(script, statements, depth)
  local count = 0
  for _, loop in ipairs(graph.loops_in(statements, depth)) do
    local is_sum = lists.find(loop.carries, function(dependence)
      return dependence.reducible and not dependence.permitted
    end)
    if is_sum and graph.can_spread(loop) then
      script:call("reduce", graph.number_of(loop.statements), loop.name)
      count = count + 1
    end
  end
  assert(count > 0)
end

-- The bytes of the squares that a diagonal block of this size keeps in shared memory.
local function diagonal_bytes(statements, depth, size)
  local bytes, total = {}, 0
  for _, statement in ipairs(statements) do
    for _, access in ipairs(statement.accesses) do
      local moving = lists.filter(lists.slice(statement.loops, depth + 1), function(loop)
        return graph.varies(access, loop) and (graph.is_ragged(loop, depth) or is_sequential(loop))
      end)
      local key = access.variable or access.array
      bytes[key] = math.max(bytes[key] or 0, access.bytes * size * (#moving > 1 and size + 1 or 1))
    end
  end
  for _, count in pairs(bytes) do
    total = total + count
  end
  return total
end

local function block(script, statements, depth, read_graph)
  local main = graph.main_of(statements)
  if not may_be_elimination(statements, depth, main) then
    return nil
  end
  local is_vector = #main.loops - depth == 2
  local size = lists.find({ is_vector and LONG_BLOCK or BLOCK, BLOCK, BLOCK // 2 }, function(edge)
    return diagonal_bytes(statements, depth, edge) <= chip.SHARED_BYTES
  end)
  local name, before = main.loops[depth + 1].name, nest.count()
  local function attempt(reorders)
    script:section(
      "Loop %s eliminates. Each step takes a block of pivots through the diagonal, and then updates "
        .. "the rest by all of them.",
      name
    )
    if reorders then
      permit_sums(script, statements, depth)
    end
    local options = not is_vector and { lag = PRODUCT_DEPTH // size } or nil
    script:call("block_pivots", main.number, name, size, options)
  end
  if not (size and (script:try(attempt, false) or script:try(attempt, true))) then
    return nil
  end
  return graph.loops_replacing(read_graph(), statements, depth, before)
end

function elimination.step(script, statements, depth, read_graph)
  if has_blocked_steps(statements, depth) then
    return "host"
  end
  local pivot = find_pivot_loop(statements, depth)
  if pivot and lists.contains(pivot.follows, depth) then
    return "pivots"
  end
  return block(script, statements, depth, read_graph)
end

-- The kernel's arrays. One `is_own` if an access moves along `line`, and `is_common` if one does not.
local function arrays_of(k, line)
  local arrays, by_name = {}, {}
  for _, statement in ipairs(k.statements) do
    for _, access in ipairs(statement.accesses) do
      local name = access.array
      local array = by_name[name] or { name = name, s = statement.number }
      arrays[#arrays + 1], by_name[name] = not by_name[name] and array or nil, array
      local is_own = line and graph.varies(access, line)
      array.is_own, array.is_common = array.is_own or is_own, array.is_common or not is_own
      array.is_irregular = array.is_irregular or access.indirect
      array.is_written = array.is_written or access.writes
    end
  end
  return lists.filter(arrays, function(array)
    return not array.is_irregular
  end)
end

-- The parallel loop whose iterations all use one triangle.
local function find_line(k, pivot)
  local line = k.parallel[#k.parallel]
  return line
    and lists.find(k.accesses, function(access)
      return graph.varies(access, pivot) and not graph.varies(access, line)
    end)
    and line
end

function elimination.panel(k)
  local pivot = find_pivot_loop(k.statements, k.depth)
  local line = find_line(k, pivot)
  if not line or #k.main.loops > pivot.level + 1 or pivot.trips > BLOCK then
    return false
  end
  k:begin(nil, "A thread solves one line of the panel, in registers.")
  local blocks = k:other_loops(line)
  blocks[#blocks + 1] = k:tile(line, k:size("lines", { 64, 32, 128 }), "block", { in_place = true })
  k:launch("panel", blocks, { line.name })
  for _, array in ipairs(arrays_of(k, line)) do
    if array.is_own then
      k.script:call("copy_to_registers", array.s, line.name, array.name)
    end
    if array.is_common and (array.is_written or not array.is_own) then
      k.script:call("copy_to_shared", array.s, pivot.name, array.name)
    end
  end
end

local function diagonal(k, is_staged)
  local pivot = find_pivot_loop(k.statements, k.depth)
  k:begin(nil, "One block eliminates the diagonal block, with barriers between the pivots.")
  local threads = {}
  for level = #k.main.loops, pivot.level + 1, -1 do
    threads[#threads + 1] = k.main.loops[level].name
  end
  local blocks = lists.pluck(k.parallel, "name")
  local mapping = { block = #blocks > 1 and { blocks } or blocks, thread = threads }
  k.script:call("cudaize", k.s, k:choose_name("diagonal"), k.context.sizes, mapping)
  for _, array in ipairs(is_staged and arrays_of(k) or {}) do
    -- An odd length of the rows spreads a column over the banks.
    k.script:call("copy_to_shared", array.s, pivot.name, array.name, { padding = -2 })
  end
end

function elimination.staged_diagonal(k)
  return diagonal(k, true)
end

function elimination.diagonal(k)
  return diagonal(k, false)
end

return elimination
