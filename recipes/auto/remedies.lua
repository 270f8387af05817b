-- Commands that might mend a fault of a schedule if they were added to its recipe.
--
-- A `symptom` has the fields of Symptom in include/gpuopt/Recipe/Remedies.h, with positions counted
-- from 1. Each remedy is a pair of its idea and its lines. They are only proposals, the likeliest
-- first: the compiler and the counts judge them.

local chip = require("auto.chip")
local lists = require("auto.lists")
local nest = require("core.nest")
local script = require("auto.script")

-- The side of a tile that suits both coalescing and the banks, and a good size for a block.
local SIDE, GOOD_THREADS = chip.WARP, 256
-- A tile in shared memory should leave room for several blocks.
local TILE_BYTES = 36 * 1024
local PADDED = { padding = -chip.BANKS }
local BLOCK_DIMS, THREAD_DIMS = { "bx", "by", "bz" }, { "tx", "ty", "tz" }

local function is_thread(loop)
  return lists.contains(THREAD_DIMS, loop.dim)
end

local function is_at_most(loop, trips)
  return loop.trips and loop.trips <= trips
end

-- `bodies` for `bodies.x` or `&bodies`.
local function root_of(array)
  return array:match("^&*([^.]*)")
end

local function reversed(list)
  local result = {}
  for at, value in ipairs(list) do
    result[#list + 1 - at] = value
  end
  return result
end

-- Writes commands for one statement, and follows what they do to its loops.
local draft = {}
draft.__index = draft

function draft.new(subject)
  local self = { subject = subject, order = lists.pluck(subject.loops, "name"), lines = {} }
  self.mapping = {}
  for _, dim in ipairs(lists.join(BLOCK_DIMS, THREAD_DIMS)) do
    self.mapping[dim] = lists.pluck(nest.along(subject.loops, dim), "name")
  end
  return setmetatable(self, draft)
end

function draft:call(command, ...)
  local s = self.subject.s
  local line = s and script.format_call(command, s, ...) or script.format_call(command, ...)
  table.insert(self.lines, line)
  return self
end

-- Returns the control loop, which lies directly outside `name` and is not mapped.
function draft:tile(name, size)
  local control, count = #name == 1 and name .. name or name .. "_outer", 1
  while lists.contains(lists.join(self.order, self.subject.taken), control) do
    count = count + 1
    control = name .. count
  end
  table.insert(self.order, lists.position(self.order, name), control)
  self:call("tile_by_index", { name }, { size }, { l1_control = control }, self.order)
  return control
end

-- Lays each loop of `replacements` where its key lies, if that is mapped.
function draft:replace(replacements)
  for _, names in pairs(self.mapping) do
    for at, name in ipairs(names) do
      names[at] = replacements[name] or name
    end
  end
  return self
end

function draft:add_block_loop(name)
  table.insert(self.mapping.bx, name)
  return self
end

function draft:add_slowest_thread_loop(name)
  local free = lists.find(THREAD_DIMS, function(dim)
    return #self.mapping[dim] == 0
  end)
  table.insert(self.mapping[free or "tz"], 1, name)
  return self
end

function draft:cudaize()
  local mapping = {}
  for key, dims in pairs({ block = BLOCK_DIMS, thread = THREAD_DIMS }) do
    local entries = {}
    for _, dim in ipairs(dims) do
      local names = self.mapping[dim]
      entries[#entries + 1] = #names > 1 and names or names[1]
    end
    mapping[key] = #entries > 0 and entries or nil
  end
  return self:call("cudaize", self.subject.kernel, {}, mapping)
end

function draft:as(idea, ...)
  return { idea:format(...), table.concat(self.lines, "\n") }
end

-- The statement of a symptom: its number `s` if the recipe must give one, its `loops`, the `inner`
-- ones that run inside all that are mapped, and the `fastest` of its `thread_loops`.
local function subject_of(symptom)
  local summary = nest.summary(true)
  local statement = summary.statements[symptom.statement]
  local loops = lists.filter(statement.loops, function(loop)
    return not loop.hidden
  end)
  local last = lists.find(reversed(loops), function(loop)
    return loop.dim
  end)
  local subject = {
    s = #lists.pluck(summary.statements, "number") > 1 and (statement.number or 0) or nil,
    taken = lists.pluck(summary.loops, "name"),
    kernel = last and last.kernel,
    loops = loops,
    inner = lists.slice(loops, (lists.position(loops, last) or 0) + 1),
    thread_loops = lists.filter(loops, is_thread),
    fastest = table.remove(nest.along(loops, "tx")),
    accesses = statement.accesses,
    access = statement.accesses[symptom.access],
  }
  subject.array = subject.access and root_of(subject.access.array)
  return subject
end

local function is_staged(subject, access)
  return lists.find(subject.loops, function(loop)
    return lists.find(loop.stages, function(stage)
      return stage.array == access.array or stage.array == root_of(access.array)
    end)
  end) ~= nil
end

local function is_still(access, loop)
  return access.strides[loop.level] == "0"
end

-- Whether several threads or blocks add to one element, which gives each a register for it.
local function is_reduced(subject, access)
  return lists.find(subject.loops, function(loop)
    return loop.dim and not is_at_most(loop, 1) and is_still(access, loop)
  end) ~= nil
end

-- Stages what a block touches in up to `trips` iterations of a sequential loop.
local function share_along(subject, loop, trips, layout)
  local edit, is_short = draft.new(subject), is_at_most(loop, trips)
  local outermost = is_short and loop.name or edit:tile(loop.name, trips)
  edit:call("copy_to_shared", loop.name, subject.array, layout)
  -- LLVM keeps no element in a register across the copy's barriers.
  local kept = {}
  for _, access in ipairs(subject.accesses) do
    local is_in_memory = not is_staged(subject, access) and not is_reduced(subject, access)
    if access.writes and is_still(access, loop) and is_in_memory then
      kept = lists.join(kept, { root_of(access.array) })
    end
  end
  for _, array in ipairs(kept) do
    edit:call("copy_to_registers", outermost, array)
  end
  return edit:as(is_short and "`copy_to_shared`" or "`copy_to_shared` on tiles of `%s`", loop.name)
end

local function share_all(subject, layout)
  local edit = draft.new(subject):call("copy_to_shared", "tx", subject.array, layout)
  return edit:as("`copy_to_shared`")
end

-- Two remedies for an access that is contiguous along `along`, a loop outside the threads.
local function remap_along(subject, along)
  local fastest = subject.fastest
  local turned = draft.new(subject)
  turned:replace({ [along.name] = turned:tile(along.name, GOOD_THREADS) })
  turned.mapping.tx = { along.name }
  table.insert(turned.mapping.bx, 1, fastest.name)

  local square = draft.new(subject)
  square:replace({ [along.name] = square:tile(along.name, SIDE) })
  if not is_at_most(fastest, SIDE) then
    square:add_block_loop(square:tile(fastest.name, SIDE))
  end
  square:add_slowest_thread_loop(along.name):cudaize()
  square:call("copy_to_shared", "tx", subject.array, PADDED)
  return {
    turned:cudaize():as("`cudaize` with `%s` on the threads", along.name),
    square:as("`copy_to_shared` on tiles of `%s` and `%s`", along.name, fastest.name),
  }
end

local remedies = {}

function remedies.stride(symptom)
  local subject, found = subject_of(symptom), {}
  local fastest = subject.fastest
  if not fastest or not subject.access then
    return {}
  end
  local along = lists.find(reversed(subject.loops), function(loop)
    return loop ~= fastest and subject.access.strides[loop.level]:find("^-?1$")
  end)
  local is_inner = lists.contains(subject.inner, along)
  if along and is_thread(along) then
    local edit = draft.new(subject)
    edit:replace({ [along.name] = fastest.name, [fastest.name] = along.name }):cudaize()
    table.insert(found, edit:as("`cudaize` with `%s` as the first thread loop", along.name))
  end
  if is_inner and is_at_most(along, 2 * chip.WIDEST_ACCESS // symptom.width) then
    table.insert(found, draft.new(subject):call("vectorize", along.name):as("`vectorize`"))
  end
  if is_inner then
    local trips = lists.find({ SIDE, SIDE // 2 }, function(length)
      return length * symptom.threads * symptom.width <= TILE_BYTES
    end)
    table.insert(found, share_along(subject, along, trips or SIDE // 4, PADDED))
  end
  if not along or is_thread(along) or (is_inner and along.trips) then
    table.insert(found, share_all(subject, PADDED))
  elseif not is_inner and #subject.thread_loops == 1 then
    found = lists.join(found, remap_along(subject, along))
  end
  return found
end

function remedies.conflicts(symptom)
  local subject, found = subject_of(symptom), {}
  for _, loop in ipairs(subject.loops) do
    for _, stage in ipairs(loop.stages) do
      local function add(is_transposed, idea)
        local layout = { transposed = is_transposed or nil, padding = PADDED.padding }
        if is_transposed ~= stage.transposed or layout.padding ~= stage.padding then
          local edit = draft.new(subject)
          edit:call("copy_to_shared", loop.dim or loop.name, stage.array, layout)
          table.insert(found, edit:as(idea))
        end
      end
      if stage.memory == "shared" and root_of(stage.array) == subject.array then
        add(stage.transposed, "`copy_to_shared` with `padding`")
        add(not stage.transposed, "`copy_to_shared` with `padding` and the other order")
      end
    end
  end
  return found
end

function remedies.reuse(symptom)
  local subject, found = subject_of(symptom), {}
  local access = subject.access
  if not subject.kernel or not access or table.concat(access.strides) == "" then
    return {}
  end
  local function stays(loop)
    return is_still(access, loop)
  end
  local still = lists.filter(subject.inner, stays)
  if still[1] then
    local edit = draft.new(subject):call("copy_to_registers", still[1].name, subject.array)
    table.insert(found, edit:as("`copy_to_registers`"))
  end
  if access.writes then
    return found
  end
  local moving = lists.without(subject.inner, still)[1]
  if moving and lists.find(subject.thread_loops, stays) then
    local trips = #subject.thread_loops == 1 and GOOD_THREADS or SIDE
    table.insert(found, share_along(subject, moving, trips))
  elseif #lists.pluck(subject.inner, "trips") == #subject.inner then
    table.insert(found, share_all(subject))
  end
  return found
end

function remedies.width(symptom)
  local subject = subject_of(symptom)
  local fastest, length = subject.fastest, math.min(4, chip.WIDEST_ACCESS // symptom.width)
  if not fastest or (fastest.trips or 0) < 2 * SIDE * length then
    return {}
  end
  local edit = draft.new(subject)
  edit:replace({ [fastest.name] = edit:tile(fastest.name, length) }):cudaize()
  edit:call("vectorize", fastest.name)
  return { edit:as("`vectorize` on %d elements for each thread", length) }
end

function remedies.small_blocks(symptom)
  local subject, found = subject_of(symptom), {}
  for _, loop in ipairs(reversed(subject.loops)) do
    if loop.dim and not is_thread(loop) then
      local edit = draft.new(subject)
      edit:replace({ [loop.name] = edit:tile(loop.name, GOOD_THREADS // symptom.threads) })
      edit:add_slowest_thread_loop(loop.name):cudaize()
      table.insert(found, edit:as("`cudaize` with a tile of `%s` on the threads", loop.name))
    end
  end
  return found
end

function remedies.few_blocks(symptom)
  local subject, found = subject_of(symptom), {}
  local free = lists.find(subject.loops, function(loop)
    return not loop.dim and not is_at_most(loop, SIDE) and #loop.stages == 0
  end)
  if free then
    local edit = draft.new(subject):add_block_loop(free.name):cudaize()
    table.insert(found, edit:as("`cudaize` with `%s` on the blocks too", free.name))
  end
  -- A thread loop of run-time length is distributed cyclically, and its cycles could be blocks.
  local split = lists.find(subject.thread_loops, function(loop)
    return not is_at_most(loop, 1)
  end)
  if not split or (split.trips and symptom.threads < 4 * SIDE) then
    return found
  end
  local size = split.trips and math.max(1, split.trips * 2 * SIDE // symptom.threads)
    or #subject.thread_loops == 1 and GOOD_THREADS
    or SIDE // 4
  local edit = draft.new(subject)
  edit:add_block_loop(edit:tile(split.name, size)):cudaize()
  table.insert(found, edit:as("`tile_by_index` to give a block %d of `%s`", size, split.name))
  return found
end

local function bound_launch(symptom, blocks)
  return { "`launch_bounds`", script.format_call("launch_bounds", symptom.kernel, blocks) }
end

function remedies.spills(symptom)
  local found, blocks = {}, symptom.resident_blocks
  while blocks > 1 do
    blocks = blocks // 2
    table.insert(found, bound_launch(symptom, blocks))
  end
  return found
end

function remedies.registers(symptom)
  return { bound_launch(symptom, (3 * symptom.resident_blocks + 1) // 2) }
end

function remedies.sequential()
  return { { "`auto_schedule`", "auto_schedule()" } }
end

return function(symptom)
  return remedies[symptom.kind](symptom)
end
