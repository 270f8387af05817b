-- Schemes for nests in which every point meets every other. One that does not suit a kernel returns
-- false.

local chip = require("auto.chip")
local cooperative = require("auto.cooperative")
local graph = require("auto.graph")
local lists = require("auto.lists")
local products = require("auto.products")
local times = require("auto.script").times

local pairwise = {}

-- A statement that costs more is too large to repeat for a whole register tile.
local LIGHT = 40

-- Returns the arrays that every iteration of x reads alike along its one long loop, and the bytes
-- of one step, or nothing.
function pairwise.find_stream(k)
  local sum = k.inner[1]
  local long = lists.filter(k.inner, graph.is_long)
  if #k.parallel ~= 1 or #long ~= 1 or long[1] ~= sum or not k.is_chain then
    return nil
  elseif not graph.can_spread(sum) or #sum.carries == 0 or sum.loaded or #sum.follows > 0 then
    return nil
  end
  local stream, bytes = {}, 0
  for _, access in ipairs(graph.distinct(graph.accesses(sum.statements))) do
    if graph.varies(access, sum) then
      if graph.varies(access, k.x) or access.indirect or k:is_written(access.array) then
        return nil
      end
      local size = access.bytes
      for _, loop in ipairs(lists.slice(k.inner, 2)) do
        size = size * (graph.varies(access, loop) and loop.trips or 1)
      end
      stream, bytes = lists.join(stream, { access.array:match("^[^.]*") }), bytes + size
    end
  end
  return #stream > 0 and stream or nil, bytes
end

-- Every iteration of x reads the same stream. Those iterations alone may not fill the GPU, so the
-- warps of a block share the stream out, and add up their results at the end.
function pairwise.all_pairs(k)
  local sum, stream, bytes = k.inner[1], pairwise.find_stream(k)
  local longest = stream and lists.find({ 128, 64, 32 }, function(slice)
    return 8 * slice * bytes <= chip.SHARED_BYTES // 2 and 8 * slice <= (sum.trips or math.huge)
  end)
  if not longest then
    return false
  end
  k:begin(
    nil,
    "A lane owns a few values of %s. The warps of a block share out loop %s, whose data streams "
      .. "through shared memory, and combine their results at the end.",
    k.x.name,
    sum.name
  )
  k:reduce(sum)
  local warps = k.script:tunable("warps", { 8, 4 })
  local slice = k.script:tunable("slice", { longest, longest // 2 })
  local block = k:tile(k.x, times(chip.WARP, k.script:tunable("owned", { 2, 1, 4 })), "block")
  local point = k:tile(k.x, chip.WARP, "point", { cyclic = true })
  k:arrange({ block, k.x.name, point })
  local chunk, warp = k:tile(sum, times(warps, slice), "chunk"), k:tile(sum, slice, "warp")
  k:arrange({ block, k.x.name, chunk, warp, sum.name, point })
  k:launch("pairs", { block }, { k.x.name, warp })
  for _, array in ipairs(stream) do
    k.script:call("copy_to_shared", k.s, sum.name, array)
  end
  local own = {}
  for _, access in ipairs(graph.accesses(sum.statements)) do
    local array = access.array:match("^[^.]*")
    local is_fixed = not (access.indirect or access.conditional or k:is_written(access.array))
    own = lists.join(own, { is_fixed and not lists.contains(stream, array) and array or nil })
  end
  for _, array in ipairs(own) do
    k.script:call("copy_to_registers", k.s, chunk, array)
  end
  k:unroll(point, 0)
  for _, loop in ipairs(lists.slice(k.inner, 2)) do
    k:unroll(loop.name, 0)
  end
  k:unroll(sum.name, k:size("unrolling", { 4, 2, 8 }))
end

-- Each point has sums of its own, such as a force, and only a total over all pairs, such as the
-- energy, keeps its loop from being parallel. Spans of pairs would each need a row of partial sums.
function pairwise.with_total(k)
  local point, other = k.wide[1], k.wide[2]
  local is_square = #k.wide == 2
    and (lists.contains(other.follows, point.level) or other.length and other.length == point.length)
  if not is_square or k.parallel[1] ~= point then
    return false
  end
  local has_own = false
  for _, access in ipairs(graph.accesses(k.statements)) do
    local is_own = graph.varies(access, point)
    if access.indirect or graph.varies(access, other) and (is_own or access.writes) then
      return false
    end
    has_own = has_own or is_own and access.writes
  end
  local points = setmetatable({ parallel = { point }, wide = { point }, x = point }, { __index = k })
  points.inner = lists.slice(k.main.loops, point.level + 1)
  return has_own and cooperative.columns(points) ~= false
end

-- Returns the operands if each pair has a sum, such as a distance, and a point folds its sums into
-- one result, as in a search for the nearest.
function pairwise.find_folded(k)
  local other, sum = k.inner[1], k.inner[2]
  if #k.wide ~= 1 or #k.inner ~= 2 or not k:has_fixed_inner_loops(LIGHT) or k.bytes > 8 then
    return nil
  end
  local is_private = lists.all(sum.carries, function(dependence)
    return dependence.temporary and not graph.crosses(dependence, other)
  end)
  local is_regular = lists.all(k.inner, graph.is_long) and #other.follows + #sum.follows == 0
  local operands = is_private and is_regular and products.find_operands(k, k.x, other, sum)
  return operands and #operands == 2 and operands or nil
end

-- A thread takes the other points in their order, so the fold may be anything.
function pairwise.folded(k)
  local other, sum, operands = k.inner[1], k.inner[2], pairwise.find_folded(k)
  if not operands then
    return false
  end
  k:begin(
    nil,
    "A thread keeps the sums for a few values of %s and a run of %s in registers, while slabs "
      .. "along %s stream through shared memory.",
    k.x.name,
    other.name,
    sum.name
  )
  -- Where the points are few, small blocks spread them over more multiprocessors.
  local is_small = k.version and k.version.name == "few" and not k.part
  -- Each run reads the points again, but a long one is slow to compile.
  local run_length = (k.version and 64 or 256) // math.max(k.bytes, 4)
  local owned = is_small and 1 or k:size("owned", { 2, 4 })
  local threads = is_small and { 32, 64 } or k.part and { 64, 128 } or { 128, 64 }
  local extents = {
    [k.x] = times(k:size("threads", threads), owned),
    [other] = k:size("run", { run_length, run_length // 2 }, other),
  }
  local blocks = k:tile_x(extents[k.x])
  local thread, run = k:tile(k.x, owned, "thread"), k:tile(other, extents[other], "run")
  local slab = k:tile(sum, k:size("depth", k.bytes <= 4 and { 16, 8 } or { 8, 4 }), "slab")
  local outside = lists.join({ thread }, { k.part and k.part.round }, { run })
  k:arrange(blocks, outside, { other.name, k.x.name })
  k:arrange(blocks, outside, { slab, sum.name, other.name, k.x.name })
  k:launch("pairs", blocks, { thread })
  k.script:call("guard_tiles", k.name)
  local resident = k.part and { 8, 4 } or k.version and { 4, 3 } or { 2, 3 }
  k.script:call("launch_bounds", k.name, k:size("resident", resident))
  products.stage_operands(k, sum, operands, extents)
  k.script:call("pipeline", k.s, slab, 2)
  k:unroll(sum.name, k:size("unrolling", { 4, 8, 2 }))
end

return pairwise
