-- Finds parallelism in a nest whose loops all carry dependences, by splitting or skewing it.

local graph = require("auto.graph")
local lists = require("auto.lists")
local nest = require("core.nest")

local expose = {}

-- Each level triples the number of launches.
local MOST_SPLIT_LEVELS = 2
local LONGEST_RUN = 8
local STEEPEST_WAVEFRONT = 64

local function split_in_three(script, numbers, loop, pivot)
  local pieces = {}
  for _, s in ipairs(numbers) do
    local middle = nest.count()
    script:call("split", s, loop.name, ("%s < %s"):format(loop.name, pivot.name))
    local last = nest.count()
    script:call("split", middle, loop.name, ("%s <= %s"):format(loop.name, pivot.name))
    pieces = lists.join(pieces, { s, middle, last })
  end
  return pieces
end

-- Where all dependences start or end at the index of an outer loop, as at the pivot of an
-- elimination, the iterations before it and those after it are parallel. Returns a statement of
-- each new loop.
function expose.split(script, statements, depth, read_graph)
  local band, s = graph.band(statements, depth), graph.number_of(statements)
  local is_uniform = lists.all(graph.within(statements, depth), function(dependence)
    return (dependence.most[dependence.level] or 0) < graph.UNLIMITED
  end)
  if is_uniform or #band > MOST_SPLIT_LEVELS or #graph.loops_in(statements, depth) > #band then
    return nil
  end
  for level = depth, 1, -1 do
    local pivot, outermost = statements[1].loops[level], nil
    local is_done = script:try(function()
      script:section("The iterations on either side of %s are independent.", pivot.name)
      outermost = split_in_three(script, { s }, band[1], pivot)
      local pieces = band[2] and split_in_three(script, outermost, band[2], pivot) or outermost
      local numbered = read_graph().numbered
      for _, piece in ipairs(pieces) do
        for _, loop in ipairs(lists.slice(numbered[piece].loops, depth + 1)) do
          assert(#loop.carries == 0)
        end
      end
    end)
    if is_done and band[2] then
      -- The three pieces of a row share a block, where a barrier costs less than a launch.
      local kernels = {}
      for at, kind in ipairs({ "grid", "block", "grid" }) do
        kernels[at] = { s = outermost[at], depth = depth, kind = kind }
      end
      return { kernels = kernels }
    elseif is_done then
      return outermost
    end
  end
end

-- In a periodic grid of an odd size, the first and the last point of a line are neighbours of one
-- colour. Without the last points the loops are parallel. Returns a statement of each new loop.
function expose.peel(script, statements, depth, read_graph)
  local band, s = graph.band(statements, depth), graph.number_of(statements)
  local wraps = not lists.all(band, graph.can_spread) and lists.all(band, function(loop)
    return graph.is_plain(loop)
      and lists.all(loop.carries, function(dependence)
        return dependence.most[loop.level] == graph.UNLIMITED
          and dependence.least[loop.level] > 1
          and not dependence.indirect
      end)
  end)
  if not wraps or #statements > 1 or #graph.loops_in(statements, depth) > #band or #band > 3 then
    return nil
  end
  local before, after = nest.count(), nil
  return script:try(function()
    script:section("Only the ends of a line depend on one another, so the last runs apart.")
    local pieces = { s }
    for _, loop in ipairs(band) do
      for _, piece in ipairs(#loop.carries > 0 and pieces or {}) do
        pieces = lists.join(pieces, { nest.count() })
        script:call("peel", piece, loop.name, -1)
      end
    end
    after = read_graph()
    for _, piece in ipairs(pieces) do
      for _, loop in ipairs(lists.slice(after.numbered[piece].loops, depth + 1)) do
        assert(#loop.carries == 0)
      end
    end
  end) and graph.loops_replacing(after, statements, depth, before)
end

-- In `coarse[i / 2] += fine[i]` only the iterations of one aligned run meet. Each result then takes
-- its terms in the C's order, with no atomic update.
function expose.coarsen(script, statements, depth, read_graph)
  local band, s = graph.band(statements, depth), graph.number_of(statements)
  local divides = lists.find(graph.accesses(statements), function(access)
    return access.update and not access.indirect and access.subscripts:find("floor")
  end)
  local runs = lists.filter(band, function(loop)
    return #loop.carries > 0
  end)
  if not divides or #runs == 0 or #graph.loops_in(statements, depth) > #band then
    return nil
  end
  local names, sizes, options, order = {}, {}, {}, graph.outer_names(statements, depth)
  for _, loop in ipairs(band) do
    local reach = 0
    for _, dependence in ipairs(loop.carries) do
      reach = math.max(reach, dependence.most[loop.level])
    end
    if reach >= LONGEST_RUN or loop.step ~= 1 or not graph.is_plain(loop) then
      return nil
    end
    local control = graph.fresh_name(statements, loop.name .. "_run")
    order[#order + 1] = reach > 0 and control or loop.name
    if reach > 0 then
      names[#names + 1], sizes[#names + 1] = loop.name, reach + 1
      options[("l%d_control"):format(#names)] = control
      options[("l%d_fixed"):format(#names)] = true
    end
  end
  return script:try(function()
    script:section("Each element of %s takes the terms of one short run.", divides.array)
    script:call("tile_by_index", s, names, sizes, options, order)
    for _, loop in ipairs(lists.slice(read_graph(s).numbered[s].loops, depth + 1, #order)) do
      assert(#loop.carries == 0)
    end
  end) and { kernels = { { s = s, depth = depth, kind = "grid" } } }
end

-- By level, the least factors with which the sum of the band's indices rises along each dependence.
local function find_wavefront(band)
  local last = band[#band].level
  local factors = { [last] = 1 }
  for at = #band - 1, 1, -1 do
    local level = band[at].level
    factors[level] = 0
    for _, dependence in ipairs(band[at].carries) do
      local rise = 0
      for inner = level + 1, last do
        rise = rise + factors[inner] * dependence.least[inner]
      end
      factors[level] = math.max(factors[level], -((rise - 1) // dependence.least[level]))
    end
    if factors[level] > STEEPEST_WAVEFRONT then
      return nil
    end
  end
  return factors
end

-- Adds to the index of `loop` those of the loops around it, times their `factors` by level.
local function skew(script, statements, loop, factors)
  local s, row = graph.number_of(statements), {}
  local _, count = nest.resolve(s, loop.name)
  for at, level in ipairs(lists.slice(nest.levels(s), 1, count)) do
    local around = level.loop
      and lists.find(statements[1].loops, function(member)
        return member.name == level.loop.name
      end)
    row[at] = around and factors[around.level] or 0
  end
  script:call("skew", lists.pluck(statements, "number"), loop.name, row)
end

-- Turns a convolution that scatters, as `y[i + j] += ...` does, into one that gathers. Each element
-- still gets its terms in the order of the C.
function expose.gather(script, statements, depth)
  local main, band = statements[1], graph.band(statements, depth)
  local stores = lists.filter(main.accesses, function(access)
    return access.writes
  end)
  local store = #statements == 1 and #stores == 1 and stores[1]
  if not (store and store.update and main.number) or store.indirect then
    return nil
  end
  local points, partners = {}, {}
  for _, loop in ipairs(band) do
    local stride = store.strides[loop.level]
    if not graph.is_plain(loop) or loop.step ~= 1 or #loop.follows > 0 or stride == "" then
      return nil
    end
    local partner = lists.find(points, function(point)
      return store.strides[point.level] == stride and not partners[point]
    end)
    points[#points + 1], partners[loop] = graph.varies(store, loop) and loop or nil, partner
    points = lists.without(points, { partner })
  end
  return next(partners)
    and script:try(function()
      script:section("Each element of %s gathers the terms that the loops scatter.", store.array)
      for _, loop in ipairs(points) do
        if partners[loop] then
          skew(script, statements, loop, { [loop.level] = 1, [partners[loop].level] = 1 })
        end
      end
      local order = lists.join(graph.outer_names(statements, depth), lists.pluck(points, "name"))
      script:call("permute", main.number, order)
    end)
    and { main.number }
end

-- Puts a loop over wavefronts outside the band, which makes the band's other loops parallel.
function expose.skew(script, statements, depth)
  local band, s = graph.band(statements, depth), graph.number_of(statements)
  while #band > 0 and (graph.can_spread(band[#band]) or graph.is_short(band[#band])) do
    table.remove(band)
  end
  local is_plain = lists.all(band, graph.is_plain)
  local factors = #band >= 2 and is_plain and graph.is_long(band[1]) and find_wavefront(band)
  return factors
    and script:try(function()
      local last, wave = band[#band], graph.fresh_name(statements, "wave")
      local names = table.concat(lists.pluck(band, "name"), ", ")
      script:section(
        "None of %s is parallel, but the points of one wavefront are independent.",
        names
      )
      skew(script, statements, last, factors)
      script:call("rename_index", s, last.name, wave)
      script:call("permute", s, lists.join(graph.outer_names(statements, depth), { wave }))
    end)
    and { s }
end

return expose
