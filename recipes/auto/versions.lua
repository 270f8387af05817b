-- The sizes at which a kernel's usual scheme would leave most of the GPU idle, and the schemes that
-- suit them.
--
-- A rule gets a kernel and returns a list of versions, the most wanted first. A version has a
-- `name`, a `reason` for the recipe's comment, a `test` (see lengths.lua) and its `schemes`. If it
-- `divides`, each inner loop of the copy becomes a kernel of its own, and if it `collapses`, its
-- parallel loops are first merged where they can be. Where several tests hold, the version
-- with the lowest `rank` runs.

local chip = require("auto.chip")
local cooperative = require("auto.cooperative")
local graph = require("auto.graph")
local kernel = require("auto.kernel")
local lengths = require("auto.lengths")
local lists = require("auto.lists")
local matrix = require("auto.matrix")
local pairwise = require("auto.pairwise")
local parts = require("auto.parts")
local pointwise = require("auto.pointwise")
local products = require("auto.products")
local ragged = require("auto.ragged")
local records = require("auto.records")

local all, at_least, at_most = lengths.all, lengths.at_least, lengths.at_most
local versions = {}

-- With fewer points than this a launch takes longer than any schedule of its work.
local MANY = 2048
-- A statement that costs more is too large to repeat for many points.
local LIGHT = 40
-- With so many taps, a convolution's tiles pay even where its pixels have several colours.
local MANY_TAPS = 25

local function has_many_points(k)
  return at_least(k.parallel, MANY)
end

local function has_loaded_loop(k)
  return lists.contains(lists.pluck(k.inner, "loaded"), true)
end

-- Whether the subscripts of a read are loaded for each point, and count along the inner loops.
local function has_loaded_patch(k)
  return lists.find(k.accesses, function(access)
    return not lists.contains(access.counts, k.x.level) and lists.all(k.inner, function(loop)
      return lists.contains(access.counts, loop.level)
    end) and lists.contains(access.uses, k.x.level)
  end) ~= nil
end

-- Whether an access slides along x with an inner loop, as in a convolution, or is looked up.
local function has_window(k)
  return lists.find(k.accesses, function(access)
    return access.indirect
      or lists.find(k.inner, function(loop)
        return graph.varies(access, loop) and graph.move(access, loop) == graph.move(access, k.x)
      end)
  end) ~= nil
end

local function is_compute_bound(k)
  return products.find(k) or pairwise.find_folded(k)
end

local function has_matrix_units(k)
  local operands = select(4, products.find(k))
  return operands and matrix.takes(k, lists.pluck(operands, "access"))
end

-- What the kernel takes to compile, in plain kernels. A version has such an `effort` too.
function versions.effort_of(k)
  return has_matrix_units(k) and 2 or is_compute_bound(k) and 3 or 1
end

-- The limits on a row that is swept once, and on one that is kept between sweeps.
local READ_ROWS = { { "short", 16 }, { "medium", 128 }, { "long", 1024 } }
local KEPT_ROWS =
  { { "short", 16 }, { "medium", 128 }, { "long", 512 }, { "longer", 2048 }, { "longest", 8192 } }

-- A row gets as many threads as it can keep busy. Rows that are swept several times stay in
-- registers, for as long as those suffice.
function versions.row_lengths(k)
  local loops, found = cooperative.row_loops(k), {}
  if not loops or loops[1].loaded or is_compute_bound(k) or tonumber(loops[1].length) then
    return {}
  end
  for rank, class in ipairs(#loops > 1 and KEPT_ROWS or READ_ROWS) do
    local tests = { at_least(k.parallel, #loops > 1 and 64 or MANY // 4) }
    for _, loop in ipairs(loops) do
      table.insert(tests, #tests, at_most({ loop }, class[2]))
    end
    found[rank] = {
      name = class[1],
      rank = rank,
      reason = "Rows of this length fit the registers of a few threads.",
      test = all(table.unpack(tests)),
      collapses = class[2] <= 128,
      schemes = { cooperative.fitted_rows },
    }
  end
  return found
end

-- How few results, over how many terms, are worth a second kernel.
local function limits_of_parts(k)
  if products.find(k) then
    return 256 * 512, 1024
  elseif cooperative.row_loops(k) then
    return #lists.filter(k.inner, graph.is_long) > 1 and 4096 or 512, 8192
  end
  -- With several parallel loops, the usual schemes share out no sum at all.
  if #k.wide > 1 then
    local is_stream = lists.find(k.accesses, function(access)
      return lists.all(lists.join(k.wide, k.inner), function(loop)
        return graph.varies(access, loop)
      end)
    end)
    return is_stream and 262144 or 32768, 512
  end
  return pairwise.find_stream(k) and 16384 or 8192, 8192
end

function versions.few_results(k)
  local long = lists.filter(k.inner, graph.is_long)
  local has_sum = parts.find_sum(k) or #(cooperative.row_loops(k) or {}) > 1
  has_sum = has_sum and not pairwise.find_folded(k)
  if #long == 0 or has_loaded_loop(k) or has_window(k) or not has_sum then
    return {}
  elseif #long == 1 and lists.contains(lists.pluck(k.parallel, "length"), long[1].length) then
    return {}
  elseif #k.wide > 2 and products.find(k) then
    return {}
  end
  local results, terms = limits_of_parts(k)
  -- A product's short loops lie across its tiles, and do not make those any fuller.
  local points = products.find(k) and k.wide or k.parallel
  local found = {
    {
      name = "few",
      rank = -1,
      reason = "So few results cannot fill the GPU, so several blocks share each sum.",
      test = all(at_most(points, results), at_least(long, terms)),
      divides = true,
      effort = products.find(k) and 2,
      schemes = {
        parts.product,
        parts.nested_product,
        parts.pairs,
        parts.rows,
        parts.columns,
        parts.ends,
      },
    },
  }
  if has_matrix_units(k) then
    local x, y = products.find(k)
    local is_square = all(at_least({ y }, 48), at_least({ x }, 48))
    found[#found + 1] = {
      name = "split",
      rank = -3,
      reason = found[1].reason,
      test = all(is_square, at_most(k.parallel, 768 * 768), at_least(long, 4096)),
      divides = true,
      schemes = { parts.matrix, parts.ends },
    }
  end
  if #long == 1 and k.is_chain and not cooperative.row_loops(k) then
    local tests = { at_least(long, 8192) }
    for _, loop in ipairs(k.parallel) do
      table.insert(tests, #tests, at_most({ loop }, #k.parallel == 1 and 8 or 4))
    end
    found[#found + 1] = {
      name = "handful",
      rank = -2,
      reason = "Each thread can keep a share of all the results.",
      test = #k.parallel <= 2 and all(table.unpack(tests)),
      divides = true,
      schemes = { parts.all_results, parts.ends },
    }
  end
  return found
end

-- Each lag of a correlation over several dimensions has enough terms for a block.
function versions.few_lags(k)
  local long = lists.filter(k.inner, graph.is_long)
  local is_deep = #long > #k.wide and lists.all(k.inner, graph.is_plain) and has_window(k)
  if not (is_deep and k.is_chain) or products.find(k) or has_loaded_patch(k) then
    return {}
  end
  local has_terms = at_least(long, 4 * MANY)
  return {
    {
      name = "few",
      reason = "So few lags cannot fill the GPU, so several blocks share each.",
      test = all(at_most(k.parallel, 256), has_terms),
      divides = true,
      schemes = { parts.lags, parts.ends },
    },
    {
      name = "some",
      reason = "These lags cannot fill the GPU with a thread each.",
      test = all(at_most(k.parallel, 16 * MANY), has_terms),
      schemes = { cooperative.block_each },
    },
  }
end

-- A correlation at a few shifts has too few points for a convolution's tiles.
function versions.few_shifts(k)
  local long = lists.filter(k.inner, graph.is_long)
  local is_plain = #long == #k.inner and #long == #k.wide and k:has_fixed_inner_loops(LIGHT)
  if not (is_plain and parts.find_window(k)) or products.find(k) then
    return {}
  end
  return {
    {
      name = "few",
      reason = "So few shifts cannot fill the GPU, so several blocks share each sum.",
      test = all(at_most(k.parallel, 16 * MANY), at_least(long, 4 * MANY)),
      divides = true,
      schemes = { parts.shifts, parts.ends },
    },
  }
end

-- Short recurrences with no lines of their own, as in Horner's rule, wait for their first reads.
local function many_recurrences(k, steps)
  local has_lines = lists.find(k.accesses, function(access)
    return graph.varies(access, steps) and graph.varies(access, k.x)
  end)
  local many = { name = "many", reason = "There are enough points for several in each thread." }
  many.test = not has_lines and k.main.cost <= LIGHT and at_least(k.parallel, 256 * MANY)
  many.schemes = { pointwise.several }
  return { many }
end

-- A thread alone is best for a sum of few terms, if its neighbours read the neighbouring elements.
function versions.short_sums(k)
  local long, is_folded = lists.filter(k.inner, graph.is_long), pairwise.find_folded(k)
  local sum = #k.wide == 1 and k.is_chain and (#long == 1 or is_folded) and long[#long]
  if not sum or sum.loaded or has_window(k) then
    return {}
  elseif not graph.can_spread(sum) then
    return many_recurrences(k, sum)
  elseif cooperative.row_loops(k) and not is_folded then
    return {}
  end
  local most = is_folded and 6 or pairwise.find_stream(k) and 512 or 128
  return {
    {
      name = "brief",
      reason = ("Loop %s is too short to be shared out."):format(sum.name),
      test = all(at_most({ sum }, most), at_least(k.parallel, 8 * MANY)),
      schemes = { pointwise.several },
    },
  }
end

-- A sample that interpolates a grid reads a patch of a few points a side.
function versions.small_patches(k)
  local long = lists.filter(k.inner, graph.is_long)
  if #k.wide > 1 or #long == 0 or not (k:has_fixed_inner_loops(math.huge) and has_loaded_patch(k)) then
    return {}
  end
  return {
    {
      name = "brief",
      reason = "The patch is too small to be shared out.",
      test = all(at_most(long, 512), at_least(k.parallel, 8 * MANY)),
      schemes = { pointwise.plain },
    },
  }
end

function versions.few_searches(k)
  if not pairwise.find_folded(k) then
    return {}
  end
  return {
    {
      name = "few",
      rank = 1,
      reason = "So few points would leave most multiprocessors without a block.",
      test = all(at_most(k.parallel, 32768), at_least({ k.inner[1] }, 2 * MANY)),
      effort = 2,
      divides = parts.find_sum(k),
      schemes = parts.find_sum(k) and { parts.folded, parts.ends } or { pairwise.folded },
    },
    {
      name = "small",
      rank = 2,
      reason = "A long run would be mostly empty.",
      test = not k.inner[1].trips and all(at_most({ k.inner[1] }, 48), has_many_points(k)),
      schemes = { pairwise.folded },
    },
  }
end

function versions.small_products(k)
  local x, y = products.find(k)
  -- A tile shrinks by itself to constant lengths.
  if not x or (x.trips and y.trips) then
    return {}
  end
  local thin = k.bytes > 4 and 48 or has_matrix_units(k) and 16 or 96
  local is_thin = lengths.any(at_most({ y }, thin), at_most({ x }, thin))
  local found = {
    {
      name = "small",
      rank = 2,
      reason = "A large tile would be mostly empty.",
      -- The windows of a convolution's own scheme suit small images too.
      test = not (#k.inner > 1 and has_window(k)) and all(is_thin, at_least(k.parallel, 16 * MANY)),
      effort = 2,
      schemes = { products.small },
    },
  }
  if #k.wide > 2 then
    table.insert(found, 1, {
      name = "tiny",
      rank = 1,
      reason = "The matrices are too small for a block each.",
      test = all(at_most({ x }, 12), has_many_points(k)),
      schemes = { pointwise.packed, records.entries },
    })
  end
  return found
end

-- Memory may run along a loop of a few iterations, as in small matrices or the colours of a pixel.
function versions.small_elements(k)
  local accesses = graph.accesses(k.statements)
  local closest = lists.cheapest(k.parallel, function(loop)
    return kernel.stride_cost(accesses, loop)
  end)
  local is_light = not lists.find(k.inner, graph.is_long) and graph.is_long(k.x)
  local taps = 1
  for _, loop in ipairs(is_light and has_window(k) and k.inner or {}) do
    taps = taps * loop.trips
  end
  if graph.is_long(closest) or not is_light or taps >= MANY_TAPS or pointwise.is_collapsible(k) then
    return {}
  end
  local test = not pointwise.find_transposed(k)
  return { { name = "packed", test = test, schemes = { pointwise.packed } } }
end

-- A tile is as wide as a warp or wider, so a short x would leave most of its lanes idle.
function versions.narrow_tiles(k)
  if #k.wide < 2 or k.depth > 0 or k.is_ragged or products.find(k) or has_loaded_loop(k) then
    return {}
  end
  local along_target, along_source = pointwise.find_transposed(k)
  local narrow = { name = "narrow", reason = "A tile would be mostly empty." }
  if along_target then
    if #k.wide > 3 then
      return {}
    end
    narrow.test = all(at_most({ along_target }, chip.WARP // 2), has_many_points(k))
    narrow.schemes = { pointwise.collapsed }
    local flat = { name = "flat", reason = narrow.reason, schemes = { pointwise.spread } }
    flat.test = all(at_most({ along_source }, chip.WARP // 2), has_many_points(k))
    return { narrow, flat }
  elseif pointwise.is_collapsible(k) or cooperative.row_loops(k) or has_window(k) then
    return {}
  end
  narrow.test = all(at_most({ k.x }, #k.inner == 0 and 48 or 24), at_least(k.parallel, 16 * MANY))
  narrow.schemes = { pointwise.packed }
  return { narrow }
end

-- A block's span lies along x alone.
function versions.narrow_totals(k)
  if #k.wide < 2 or k.is_ragged or k.x ~= k.wide[#k.wide] or #k.inner > 0 then
    return {}
  end
  return {
    {
      name = "narrow",
      reason = "A block's span would be mostly empty.",
      test = all(at_most({ k.x }, 768), at_least(k.parallel, 16 * MANY)),
      collapses = true,
      schemes = { cooperative.line_total },
    },
  }
end

-- The host cannot see data-dependent trip counts, but it sees how many rows or patches there are,
-- and the declared size of an array that holds them end to end.
function versions.loaded_lengths(k)
  if not has_loaded_loop(k) or #k.parallel == 0 or k.parallel[1].loaded then
    return {}
  elseif ragged.find_dense_rows(k) then
    local x = ragged.find_dense_rows(k)
    local narrow = { name = "narrow", reason = "Most lanes of a row would be idle." }
    narrow.test = not x.trips and at_most({ x }, 2 * k.vector)
    narrow.schemes = { ragged.dense_rows }
    return { narrow }
  end
  local found = {
    {
      name = "few",
      reason = "So few points cannot fill the GPU, so many blocks share each.",
      test = ragged.can_share(k) and at_most(k.parallel, 256),
      divides = true,
      schemes = { ragged.among_blocks(128), parts.ends },
    },
    {
      name = "some",
      reason = "These points would not fill the GPU, so a few blocks share each.",
      test = ragged.can_share(k) and at_most(k.parallel, 4096),
      divides = true,
      schemes = { ragged.among_blocks(#k.inner > 1 and 4 or 2), parts.ends },
    },
  }
  local rows = #k.parallel == 1 and #k.inner == 1 and k.x.length
  local packed = rows and ragged.find_packed(k)
  if packed and not rows:find("[-+]") then
    local is_short = lengths.is_no_more(packed.declared, "10 * " .. rows, k.context.typical)
    table.insert(found, 1, {
      name = "short",
      rank = 1,
      reason = "The rows are short on average.",
      test = all(is_short, has_many_points(k)),
      schemes = { ragged.uneven_short_rows, ragged.short_rows },
    })
  end
  return found
end

return versions
