-- Schedules any tensor transposition, such as B = alpha * permute(A) + beta * B:
--
--   require("transpose").schedule({ extents = { i = 120, j = 8 } })
--
-- It uses only the commands that any recipe has. Extents steer the choices and nothing else, so
-- the kernel is right for all sizes.

local transpose = {}

local OPTIONS = { "statement", "kernel", "extents", "tile", "threads", "vector", "rows" }
local WIDEST_ACCESS = 16
-- A run of this many bytes is long enough to be moved on its own, and one of a cache line is
-- worth assembling from shorter ones.
local LONG_RUN, CACHE_LINE = 256, 128
-- Loops of unknown extent are taken to share this many elements evenly.
local TYPICAL_SIZE = 2 ^ 24
-- Past this many tiles along a loop, the partly idle last one no longer matters.
local MANY_TILES = 64

local function fail(pattern, ...)
  error("transpose: " .. pattern:format(...), 0)
end

local function contains(list, wanted)
  for _, value in ipairs(list) do
    if value == wanted then
      return true
    end
  end
  return false
end

local function without(list, first, second)
  local rest = {}
  for _, value in ipairs(list) do
    if not contains(first, value) and not contains(second or {}, value) then
      rest[#rest + 1] = value
    end
  end
  return rest
end

local function join(first, second)
  return table.move(second, 1, #second, #first + 1, { table.unpack(first) })
end

-- The least power of two from `least` to `most` that reaches `wanted`.
local function power_of_two(wanted, least, most)
  local power = least
  while power < wanted and power < most do
    power = 2 * power
  end
  return power
end

local function is_count(value)
  return type(value) == "number" and value >= 1 and value % 1 == 0
end

local function is_pair_of_counts(value)
  return type(value) == "table" and is_count(value[1]) and is_count(value[2])
end

local function check_options(options)
  if type(options) ~= "table" then
    fail("the options must be a table")
  end
  for key, value in pairs(options) do
    if not contains(OPTIONS, key) then
      fail("unknown option '%s' (it takes %s)", tostring(key), table.concat(OPTIONS, ", "))
    elseif contains({ "threads", "vector", "rows" }, key) and not is_count(value) then
      fail("%s must be a positive integer", key)
    elseif key == "tile" and not is_pair_of_counts(value) then
      fail("tile must be two sizes: along the source's rows, and along the target's")
    elseif key == "extents" and type(value) ~= "table" then
      fail("extents must map loop names to numbers, as in {i = 120}")
    end
  end
end

-- The loops that run along an access, slowest first.
local function loops_along(access, loops)
  local order = {}
  for _, dimension in ipairs(access.dimensions) do
    for _, name in ipairs(dimension.loops) do
      if contains(loops, name) and not contains(order, name) then
        order[#order + 1] = name
      end
    end
  end
  return order
end

-- The statement's loops in the order of the array that it writes, and in that of one that it reads.
local function read_statement(s)
  local job = { s = s, loops = {}, unit = {} }
  for _, name in ipairs(cur_indices(s)) do
    if name ~= "" then
      table.insert(trip_count(s, name) == 1 and job.unit or job.loops, name)
    end
  end
  local all = accesses(s)
  for _, writes in ipairs({ true, false }) do
    for _, access in ipairs(all) do
      local order = loops_along(access, job.loops)
      if access.writes == writes and #order == #job.loops then
        if writes then
          job.target, job.target_order, job.bytes = access.array, order, access.element_bytes
        elseif job.target and access.array ~= job.target then
          job.source, job.source_order = access.array, order
          return job
        end
      end
    end
  end
end

local function find_job(statement)
  for s = statement or 0, statement or num_statements() - 1 do
    local job = read_statement(s)
    if job then
      return job
    end
  end
  fail("found no statement that reads one array and writes another along each of its loops")
end

local function estimate_extents(job, hints)
  local all = join(job.loops, job.unit)
  for name, extent in pairs(hints) do
    if not contains(all, name) then
      fail("extents names '%s', but the loops are %s", tostring(name), table.concat(all, ", "))
    elseif not is_count(extent) then
      fail("the extent of '%s' must be a positive integer", name)
    end
  end
  job.extents = {}
  for _, name in ipairs(job.loops) do
    job.extents[name] = hints[name] or trip_count(job.s, name) or TYPICAL_SIZE ^ (1 / #job.loops)
  end
end

local function volume(job, loops)
  local product = 1.0
  for _, name in ipairs(loops) do
    product = product * job.extents[name]
  end
  return product
end

-- Neighbours that cannot be one wide access only spread a warp over more memory, so a thread takes
-- no more of them than divide the length of `loops`, where that is known.
local function vector_along(job, options, loops)
  local vector, length = math.max(1, WIDEST_ACCESS // job.bytes), volume(job, loops)
  while vector > 1 and length % 1 == 0 and length % vector ~= 0 do
    vector = vector // 2
  end
  return options.vector or vector
end

local function fresh_name(job, name)
  while is_in_indices(job.s, name) do
    name = name .. "_"
  end
  return name
end

-- Collapses each group into one loop, and the other loops into one outside them. Returns the
-- latter in a list, which is empty if there are none, and then the groups' loops.
local function regroup(job, groups, names)
  local others, order = join(job.unit, job.target_order), {}
  for _, group in ipairs(groups) do
    others, order = without(others, group), join(order, group)
  end
  permute(job.s, join(others, order))
  local function merge(group, name)
    name = fresh_name(job, name)
    collapse(job.s, group, name)
    return name
  end
  local merged = {}
  for at, group in ipairs(groups) do
    merged[at] = merge(group, names[at])
  end
  return { #others > 0 and merge(others, "batch") or nil }, table.unpack(merged)
end

-- Tiles a loop, and returns the name of the control loop.
local function split(job, loop, size, suffix)
  local control = fresh_name(job, loop .. suffix)
  tile_by_index(job.s, { loop }, { size }, { l1_control = control }, {})
  return control
end

-- Blocks are numbered in the target's order, so that two of the three streams are sequential.
local function launch(job, blocks, threads, inner)
  permute(job.s, join(join(blocks, threads), inner))
  cudaize(job.s, job.kernel, {}, { block = { blocks }, thread = { threads } })
  vectorize(job.s, inner[#inner])
  if inner[2] then
    unroll(job.s, inner[1], 0)
  end
end

-- Long runs are copied as they are, by threads that walk through the target.
local function copy_long_runs(job, options, run)
  local vector = vector_along(job, options, run)
  local _, element = regroup(job, { join(job.unit, job.target_order) }, { "element" })
  local block = split(job, element, (options.threads or 256) * vector, "_block")
  launch(job, { block }, { split(job, element, vector, "_thread") }, { element })
end

-- Threads walk along the target's rows. Each takes several values of the loop that comes next in
-- the source, so that a block still reads whole cache lines.
local function copy_short_runs(job, options, run)
  local threads, vector = options.threads or 256, vector_along(job, options, run)
  local order = job.target_order
  local across, along = job.source_order[#order - #run], {}
  for at = #order, 1, -1 do
    if order[at] ~= across then
      table.insert(along, 1, order[at])
    elseif volume(job, along) >= threads * vector then
      break
    end
  end
  local wanted = math.min(CACHE_LINE / (volume(job, run) * job.bytes), job.extents[across])
  local blocks, row, column = regroup(job, { { across }, along }, { "row", "column" })
  blocks[#blocks + 1] = split(job, row, options.rows or power_of_two(wanted, 2, 8), "_block")
  blocks[#blocks + 1] = split(job, column, threads * vector, "_block")
  launch(job, blocks, { split(job, column, vector, "_thread") }, { row, column })
end

-- Grows two groups of loops from the fastest of each array, the smaller first. A group goes on
-- past a loop of the other, and so stops being contiguous, only if it cannot fill a tile.
local function choose_sides(job, edge)
  local count = #job.loops
  local sides = {
    { order = job.source_order, loops = { job.source_order[count] } },
    { order = job.target_order, loops = { job.target_order[count] } },
  }
  for _ = 3, count do
    local best, best_loop, least = nil, nil, MANY_TILES * edge
    for _, side in ipairs(sides) do
      local free = without(side.order, sides[1].loops, sides[2].loops)
      local size = volume(job, side.loops)
      local is_contiguous = free[#free] == side.order[count - #side.loops]
      if size < least and (is_contiguous or size < edge) then
        best, best_loop, least = side, free[#free], size
      end
    end
    if best then
      table.insert(best.loops, 1, best_loop)
    end
  end
  return sides[1].loops, sides[2].loops
end

-- A tile is read along the source's rows into shared memory, and written along the target's.
local function move_tiles(job, options)
  local edge = power_of_two(2 * CACHE_LINE / job.bytes, 32, 64)
  local along_source, along_target = choose_sides(job, edge)
  local area = power_of_two(16384 / job.bytes, 1024, 4096)
  local height = power_of_two(volume(job, along_source), 1, edge)
  local width = power_of_two(volume(job, along_target), 1, area // height)
  height = power_of_two(volume(job, along_source), height, area // width)
  if options.tile then
    height, width = table.unpack(options.tile)
  end
  local threads = options.threads or 256
  local vector = math.min(vector_along(job, options, along_target), width)
  local blocks, row, column = regroup(job, { along_source, along_target }, { "row", "column" })
  blocks[#blocks + 1] = split(job, row, height, "_block")
  blocks[#blocks + 1] = split(job, column, width, "_block")
  local turn = fresh_name(job, "turn")
  local rows = math.max(1, math.min(height, threads * vector // width))
  tile_by_index(job.s, { row }, { rows }, { l1_control = turn }, join(blocks, { row, turn }))
  local thread = split(job, column, vector, "_thread")
  launch(job, blocks, { row, thread }, { turn, column })
  copy_to_shared(job.s, row, job.source, { padding = -2 })
  -- The target's old values are then on their way before the barrier.
  copy_to_registers(job.s, row, job.target)
end

-- Returns the strategy that it chose: "long", "short" or "moved".
function transpose.schedule(options)
  options = options or {}
  check_options(options)
  local job = find_job(options.statement)
  estimate_extents(job, options.extents or {})
  job.kernel = options.kernel or "transpose"

  local run, count = {}, #job.loops
  while #run < count and job.source_order[count - #run] == job.target_order[count - #run] do
    table.insert(run, 1, job.source_order[count - #run])
  end
  if #run == count or volume(job, run) * job.bytes >= LONG_RUN then
    copy_long_runs(job, options, run)
    return "long"
  elseif #run > 0 then
    copy_short_runs(job, options, run)
    return "short"
  end
  move_tiles(job, options)
  return "moved"
end

return transpose
