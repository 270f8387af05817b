-- The schemes for updates of elements that data picks.

local chip = require("auto.chip")
local graph = require("auto.graph")
local kernel = require("auto.kernel")
local lengths = require("auto.lengths")
local lists = require("auto.lists")
local times = require("auto.script").times

local histograms = {}

local TEXT = "Each block counts in shared memory, and passes its bins on at the end."
local LIGHT = 60
-- With fewer updates, clearing and passing on the bins takes longer than they do.
local LEAST_UPDATES = 4096

-- The accesses that update bins, if the kernel touches their arrays in no other way.
local function find_bins(k)
  local all = lists.join(table.unpack(lists.pluck(k.statements, "accesses")))
  return lists.filter(all, function(access)
    return access.writes
      and access.indirect
      and lists.all(all, function(other)
        return other.array ~= access.array or other.indirect and other.update
      end)
  end)
end

-- How many neighbouring iterations fill a wide read.
local function vector_along(k, loop)
  local bytes = 1
  for _, access in ipairs(k.accesses) do
    if not access.indirect and graph.varies(access, loop) then
      bytes = math.max(bytes, graph.move(access, loop) * access.bytes)
    end
  end
  local is_light = #k.statements == 1 and #k.inner == 0 and k.main.cost <= LIGHT
  local is_plain = #loop.follows == 0 and loop.step == 1 and chip.WIDEST_ACCESS % bytes == 0
  return is_light and is_plain and math.floor(chip.WIDEST_ACCESS / bytes) or 1
end

local function picks_bins(bins, loop)
  return lists.find(bins, function(access)
    return graph.varies(access, loop)
  end)
end

-- Each sample updates a small patch of a grid, as in gridding or the deposition of charges. A grid
-- outgrows shared memory, so neighbouring lanes take a row of the patch, whose updates then share
-- their sectors.
function histograms.footprints(k)
  local bins, short = find_bins(k), lists.without(k.parallel, k.wide)
  local is_patch = #bins > 0 and #short > 1 and #k.wide == 1 and #k.statements == 1
  is_patch = is_patch and #k.inner == 0 and not k.is_ragged
  for _, access in ipairs(is_patch and bins or {}) do
    is_patch = is_patch and not access.temporary and lists.all(short, function(loop)
      return lists.contains(access.uses, loop.level)
    end)
  end
  if not is_patch then
    return false
  end
  local row = table.remove(short)
  k:begin(nil, "Neighbouring threads take a row of the patch that one %s updates.", k.x.name)
  k:arrange({ k.x.name, row.name })
  local samples = lengths.power_of_two(192 / row.trips)
  local block = k:tile(k.x, k:size("samples", { samples, samples // 2, 2 * samples }, k.x), "block")
  k:launch("patches", { block }, { row.name, k.x.name })
  k:unroll(short[#short].name, 0)
end

-- Returns the bins and the loops that share them, if they are worth keeping in shared memory.
local function find_shared_bins(k)
  local bins, updates = find_bins(k), 1.0
  for _, loop in ipairs(lists.slice(k.main.loops, k.depth + 1)) do
    -- A row whose length is loaded scatters over a long vector, as a sparse product does.
    updates = loop.loaded and 0 or updates * (loop.trips or LEAST_UPDATES)
  end
  -- Loops that pick other bins get other blocks, and the rest share a block's.
  local shared = lists.filter(k.parallel, function(loop)
    return not picks_bins(bins, loop) and graph.is_long(loop)
  end)
  if #bins > 0 and #shared > 0 and updates >= LEAST_UPDATES and k.context.reassociate then
    return bins, shared
  end
end

-- Where memory runs along a loop that picks bins, the lanes of a warp lie along that.
local function find_across(k, shared)
  return not lists.contains(shared, k.x) and kernel.stride_cost(k.accesses, k.x) < 0 and k.x
end

-- The short innermost loop, if it runs along memory and its updates share their bins, as the nodes
-- of an element do.
local function find_fields(k, bins)
  local loop = k.parallel[#k.parallel]
  return graph.is_short(loop)
    and not picks_bins(bins, loop)
    and kernel.stride_cost(k.accesses, loop) < 0
    and loop
end

function histograms.in_shared_memory(k)
  local bins, shared = find_shared_bins(k)
  if not bins then
    return false
  end
  local across = find_across(k, shared)
  local x = lists.contains(shared, k.x) and k.x or shared[#shared]
  local vector = vector_along(k, x)
  local others, element = lists.without(k.parallel, shared), { name = k:fresh("element"), step = 1 }
  local merged = lists.join(shared, { not across and find_fields(k, bins) or nil })
  local is_collapsed = #merged > 1
    and k.script:try(function()
      -- The permit is for the new loop.
      local whole = setmetatable({ parallel = {} }, { __index = k })
      whole:begin(nil, TEXT)
      k.script:call("collapse", k.s, lists.pluck(merged, "name"), element.name)
      k.script:call("reduce", k.s, element.name, { combine = "atomic" })
      k.origins = {}
    end)
  if is_collapsed then
    shared, x, others = { element }, element, lists.without(others, merged)
  else
    k:begin(nil, TEXT)
  end

  local threads = k:size("threads", { 512, 256, 1024 })
  local y, blocks, rounds = table.remove(lists.without(shared, { x })), {}, {}
  others = lists.join(others, lists.without(shared, { x, y }))
  if across then
    others, threads, vector = lists.without(others, { across }), 512 // chip.WARP, 1
  end
  local is_batch = lists.find(others, graph.is_long)
  local function spread(loop, count)
    blocks[#blocks + 1] = loop.name
    rounds[#rounds + 1] = k:tile(loop, count, "round", { cyclic = true, in_place = true })
  end
  if y then
    spread(y, k:size("rows", { 264, 132, 528 }))
  end
  local chunk = k:tile(x, times(threads, vector), "block", { in_place = true })
  local counts = (y or is_batch) and { 2, 1, 4, 16 } or { 528, 264, 1056 }
  counts = k.version and not y and { 64, 32, 128 } or counts
  spread({ name = chunk, step = 1 }, k:size("blocks", counts))
  -- This counts from 0 in each chunk, as a loop outside the rounds must.
  local lane = k:tile(x, vector, "thread", { in_place = true })
  blocks = lists.join(lists.pluck(others, "name"), blocks)
  blocks[#blocks + 1] = across and k:tile(across, chip.WARP, "block", { in_place = true }) or nil
  k:arrange(blocks, { lane, across and across.name or nil }, rounds)
  k:launch("bins", blocks, across and { across.name, lane } or { lane })
  -- Planning refuses some bins, such as a maximum of reals. Those alone stay in global memory.
  assert(#lists.filter(lists.join(lists.pluck(bins, "array")), function(array)
    return k.script:try(function()
      k.script:call("copy_to_shared", k.s, rounds[1], array)
      if k.context.is_wary then
        native.try_to_lower(false)
      end
    end)
  end) > 0)
  if vector > 1 then
    k.script:call("vectorize", k.s, x.name)
  end
  if vector > 1 or across and #k.inner == 0 and k.main.cost <= LIGHT then
    k:unroll(rounds[#rounds], k:size("unrolling", vector > 4 and { 2, 1, 4 } or { 4, 2, 1 }))
  end
end

-- The rule for a version with few sets of bins, such as one for each channel of an image.
function histograms.few_sets(k)
  local bins, shared = find_shared_bins(k)
  local sets = bins and lists.without(k.wide, lists.join(shared, { find_across(k, shared) or nil }))
  if not sets or #sets == 0 then
    return {}
  end
  return {
    {
      name = "few",
      reason = "So few sets of bins cannot fill the GPU, so many blocks share each.",
      test = lengths.at_most(sets, 256),
      schemes = { histograms.in_shared_memory },
    },
  }
end

return histograms
