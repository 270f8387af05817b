-- Frees the products in a loop over samples that passes each through several layers. A local array
-- then gets a row for each sample, and where that would outgrow the arrays the host takes the
-- samples in batches.

local graph = require("auto.graph")
local lists = require("auto.lists")

local layers = {}

local LEAST_EDGE, LEAST_SAMPLES = 32, 256
-- The batch of one loop over samples, and of the inner two of several.
local BATCHES = { { 16384 }, { 8, 2048 } }

local function is_wide(loop, least)
  return graph.is_plain(loop) and (loop.trips or least) >= least
end

-- Whether a branch sums over a matrix that all samples share.
local function is_product(branch, sample)
  local main = graph.main_of(branch)
  local column, sum, further = table.unpack(main and main.loops or {}, sample.level + 1)
  return sum
    and not further
    and is_wide(column, LEAST_EDGE)
    and is_wide(sum, LEAST_EDGE)
    and #sum.carries > 0
    and graph.can_spread(column)
    and lists.find(graph.accesses({ main }), function(access)
      return graph.varies(access, column)
        and graph.varies(access, sum)
        and not graph.follows(access, sample)
    end)
end

local function passes_a_row(branch, statements, sample)
  return lists.find(graph.within(statements, sample.level), function(dependence)
    local row = dependence.source.loops[sample.level + 1]
    return dependence.temporary
      and row
      and lists.contains(branch, dependence.source) ~= lists.contains(branch, dependence.sink)
      and lists.find(dependence.source.accesses, function(access)
        return access.array == dependence.array and graph.varies(access, row)
      end)
  end)
end

-- Whether an array already has a row as long as the product's for each sample.
local function is_modest(branch, statements, band)
  local row = branch[1].loops[band[#band].level + 1]
  return lists.find(statements, function(statement)
    local like = lists.find(lists.slice(statement.loops, row.level), function(loop)
      return row.length and loop.length == row.length
    end)
    return like and lists.find(graph.accesses({ statement }), function(access)
      return lists.all(lists.join(band, { like }), function(loop)
        return graph.varies(access, loop)
      end)
    end)
  end)
end

local function take_batches(script, statements, band, depth)
  local sizes = BATCHES[math.min(#band, 2)]
  local order = graph.outer_names(statements, depth + #band - #sizes)
  local loops, batches, controls = {}, {}, {}
  for at, size in ipairs(sizes) do
    local loop = band[#band - #sizes + at]
    if (loop.trips or math.huge) > size then
      table.insert(loops, loop.name)
      table.insert(batches, size)
      order[#order + 1] = graph.fresh_name(statements, loop.name .. "_batch")
      controls[("l%d_control"):format(#loops)] = order[#order]
    end
  end
  if #loops > 0 then
    script:call("tile_by_index", graph.number_of(statements), loops, batches, controls, order)
  end
  return #order
end

-- A total along the columns would keep them from being parallel.
local function extract_totals(script, branch, column)
  local done = {}
  for _, dependence in ipairs(column.carries) do
    if not done[dependence.array] then
      done[dependence.array] = true
      script:call("extract", dependence.source.number, column.name, dependence.array)
    end
  end
end

-- A statement of each product, and of what lies between them.
local function first_numbers(statements, is_cut)
  local numbers, is_open = {}, false
  for _, statement in ipairs(statements) do
    local part = is_cut[statement.number or false] or true
    if statement.number and part ~= is_open then
      numbers[#numbers + 1], is_open = statement.number, part
    end
  end
  return numbers
end

function layers.separate(script, statements, depth, read_graph)
  local band, s = graph.band(statements, depth), graph.number_of(statements)
  local sample = band[#band]
  if #band ~= #graph.parallel_loops(statements, depth) or not lists.all(band, graph.is_plain) then
    return nil
  end
  local products = lists.filter(graph.branches(statements, sample.level), function(branch)
    return is_product(branch, sample) and passes_a_row(branch, statements, sample)
  end)
  if #products == 0 or not is_wide(sample, LEAST_SAMPLES) then
    return nil
  end
  local numbers, on_host
  return script:try(function()
    script:section("The products of all samples, or of a batch, are kernels of their own.")
    local fits = lists.all(products, function(branch)
      return is_modest(branch, statements, band)
    end)
    on_host = fits and depth or take_batches(script, statements, band, depth)
    local is_cut = {}
    for _, branch in ipairs(products) do
      extract_totals(script, branch, branch[1].loops[sample.level + 1])
      for _, number in ipairs(lists.pluck(branch, "number")) do
        is_cut[number] = branch
      end
    end
    local loop = read_graph(s).numbered[s].loops[on_host + 1]
    numbers = first_numbers(loop.statements, is_cut)
    script:call("distribute", numbers, loop.name)
    numbers = lists.join(numbers)
    numbers.depth = on_host
  end) and numbers
end

return layers
