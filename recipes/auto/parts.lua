-- Schemes for few results over many terms. Each cuts the sum into parts, one for each block, and
-- lays out a part as an ordinary scheme does. One that does not suit a kernel returns false.

local cooperative = require("auto.cooperative")
local graph = require("auto.graph")
local lists = require("auto.lists")
local matrix = require("auto.matrix")
local pairwise = require("auto.pairwise")
local pointwise = require("auto.pointwise")
local products = require("auto.products")

local parts = {}

-- The outermost long inner loop, if its iterations may go to different blocks.
function parts.find_sum(k)
  local sum = lists.find(k.inner, graph.is_long)
  local is_free = sum
    and #sum.carries > 0
    and graph.can_spread(sum)
    and not graph.is_ragged(sum, k.depth)
  return is_free and sum
end

-- Whether the kernel holds nothing but its outermost sum.
local function is_one_sum(k)
  return parts.find_sum(k) and #parts.find_sum(k).statements == #k.statements
end

-- The kernel with its long inner loops merged into one, if they can be.
local function with_one_sum(k)
  local names = lists.pluck(lists.filter(k.inner, graph.is_long), "name")
  local merged = k:fresh(table.concat(names, "_"))
  local is_merged = #names > 1
    and k.script:try(k.script.call, k.script, "collapse", k.s, names, merged)
  if is_merged then
    k = k:read_again()
    -- The pieces of the merged loop need not be neighbours in memory.
    k.vector = 1
  end
  return k
end

-- A part has a fixed length, so the table of their results grows only as the input does. With
-- further long loops inside, the iterations are distributed over a fixed number of parts instead.
local function cut(k, length)
  if not is_one_sum(k) then
    return nil
  end
  k = with_one_sum(k)
  local sum = parts.find_sum(k)
  if #lists.filter(k.inner, graph.is_long) > 1 then
    return k:deal_to_blocks(sum, k:size("parts", { 64, 32, 128 }))
  end
  return k:cut_for_blocks(sum, k:size("part", { length, length // 2, 2 * length }))
end

local function in_parts(suits, length, scheme)
  return function(k)
    local part = suits(k) and cut(k, length)
    return part and scheme(part) ~= false or false
  end
end

parts.product = in_parts(products.find, 2048, products.small)
parts.matrix = in_parts(products.find, 1024, matrix.product)
parts.pairs = in_parts(pairwise.find_stream, 2048, pairwise.all_pairs)
local merged_rows = in_parts(cooperative.row_loops, 16384, cooperative.wide_rows)
parts.columns = in_parts(parts.find_sum, 1024, cooperative.narrow_columns)

-- A product over several loops, which would be none if they were merged.
function parts.nested_product(k)
  local is_nested = #lists.filter(k.inner, graph.is_long) > 1 and is_one_sum(k) and products.find(k)
  if not (is_nested and lists.all(k.inner, graph.can_spread)) then
    return false
  end
  local part = k:deal_to_blocks(parts.find_sum(k), k:size("parts", { 64, 32, 128 }))
  for _, loop in ipairs(k.inner) do
    part:reduce(loop)
  end
  return products.small(part)
end

-- The candidates are cycle in runs, so that a slab of them is contiguous.
function parts.folded(k)
  if not (pairwise.find_folded(k) and is_one_sum(k)) then
    return false
  end
  local count = k:size("parts", { 512, 256, 1024 })
  return pairwise.folded(k:deal_to_blocks(parts.find_sum(k), count, 64))
end

-- The parallel loop along which a read slides with the innermost sum.
function parts.find_window(k)
  local sum = k.inner[#k.inner]
  local is_free = sum and lists.all(k.inner, function(loop)
    return #loop.carries > 0 and graph.can_spread(loop) and not loop.moving_start and loop.step == 1
  end)
  return is_free and lists.find(k.wide, function(loop)
    return lists.find(k.accesses, function(access)
      return not access.indirect and graph.move(access, sum) == 1 and graph.move(access, loop) == 1
    end)
  end)
end

-- A thread takes a vector of terms for a run of shifts, and reads what these share once.
function parts.shifts(k)
  local shift = parts.find_window(k)
  if not shift or #k.inner[1].statements < #k.statements then
    return false
  end
  local first, sum = k.inner[1], k.inner[#k.inner]
  k = first == sum and k:cut_for_blocks(sum, k:size("part", { 16384, 8192, 32768 }))
    or k:deal_to_blocks(first, k:size("parts", { 64, 32, 128 }))
  local text = "Neighbouring threads share out loop %s, each for a run of %s."
  cooperative.begin(k, { sum }, text, sum.name, shift.name)
  local blocks = k:other_loops(shift)
  blocks[#blocks + 1] = k:tile(shift, k:size("run", { 16, 32, 8 }, shift), "block")
  k:arrange(blocks)
  local group = { name = k:tile(sum, k.vector, "group", { in_place = true }), step = 1 }
  local round = k:tile(group, 128, "round", { cyclic = true })
  local rows = lists.pluck(lists.without(k.inner, { sum }), "name")
  k:arrange(blocks, { group.name }, rows, { round, shift.name, sum.name })
  k:launch("shifts", blocks, { group.name })
  k:unroll(shift.name, 0)
  k.script:call("vectorize", k.s, sum.name)
end

function parts.lags(k)
  local sum = lists.find(k.inner, graph.is_long)
  if not (sum and #sum.carries > 0 and graph.can_spread(sum)) or #sum.statements < #k.statements then
    return false
  end
  return cooperative.block_each(k:deal_to_blocks(sum, k:size("parts", { 32, 16, 64 })))
end

-- Merging the sums may lose the loop along which memory runs, as in a profile across a channel.
function parts.rows(k)
  local is_done = k.script:try(function()
    assert(merged_rows(k) ~= false)
  end)
  return is_done or cooperative.row_loops(k) ~= nil and parts.lags(k)
end

-- Constants limit the results, so threads lie along the sum alone.
local function hold_all(k)
  local sum = k.part.sum
  k:begin(nil, "Neighbouring threads share out loop %s, each for all results.", sum.name)
  local round = k:tile(sum, 256, "round", { cyclic = true })
  k:arrange({ sum.name, round }, lists.pluck(k.parallel, "name"))
  k:launch("total", {}, { sum.name })
  for _, loop in ipairs(k.parallel) do
    k:unroll(loop.name, 0)
  end
  k:unroll(round, k:size("unrolling", { k:cost() <= 20 and #k.parallel == 1 and 4 or 2, 8 }))
end
parts.all_results = in_parts(parts.find_sum, 8192, hold_all)

-- What stands before and after the sums is as small as the results.
function parts.ends(k)
  return #k.inner == 0 and #k.parallel <= k.version.points and pointwise.plain(k) ~= false
end

return parts
