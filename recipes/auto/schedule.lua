-- The automatic scheduler. Each kernel gets the richest scheme that suits it and that the compiler
-- accepts; what no scheme takes stays sequential, which is always right.

local choice = require("auto.choice")
local graph = require("auto.graph")
local kernel = require("auto.kernel")
local lengths = require("auto.lengths")
local lists = require("auto.lists")
local nest = require("core.nest")
local script = require("auto.script")
local structure = require("auto.structure")

local function remark_on(context, loop, text)
  table.insert(context.remarks, { file = loop.file, line = loop.line, text = text })
end

local function explain_sequential_loops(context)
  local said = {}
  for _, loop in ipairs(context.graph.loops) do
    local s = graph.number_of(loop.statements)
    local is_blocked = s and not loop.dim and not loop.marked and not graph.can_spread(loop)
    local obstacle = is_blocked and native.obstacle(s, loop.name) or {}
    if obstacle.array then
      local cause = obstacle.product and "a product into '%s', which only reduce() may reorder"
        or obstacle.update and "a reduction into '%s', which may not be reordered"
        or "a dependence on '%s'"
      local text = ("loop '%s' stays sequential: it carries " .. cause):format(
        loop.name,
        obstacle.array
      )
      local is_hidden = lists.all(loop.carries, function(dependence)
        return dependence.indirect or dependence.reducible
      end) and lists.contains(lists.pluck(loop.carries, "indirect"), true)
      local way_out = is_hidden
          and "; if your data keeps the iterations apart, say so with '#pragma omp parallel for'"
        or ""
      remark_on(context, loop, text .. "; " .. obstacle.example .. way_out)
      if not said[text] then
        local write = next(said) and context.script.comment or context.script.section
        write(context.script, "L%s.", text:sub(2))
        said[text] = true
      end
    end
  end
end

local function schedule_kernel(context, k, versions)
  local is_done, refusal = choice.schedule(k, versions)
  context.has_sizes = context.has_sizes or is_done
  if not is_done and refusal then
    local loop = k.main.loops[k.depth + 1]
    local text = ("loop '%s' stays sequential, since its schedule is refused: %s"):format(
      loop.name,
      refusal
    )
    remark_on(context, loop, text)
    context.script:section("L%s.", text:sub(2))
  end
end

-- A function without a kernel still needs its size table.
local function declare_sizes(context)
  local statement = lists.find(context.graph.statements, function(candidate)
    return candidate.number and #candidate.loops > 0
  end)
  if next(context.sizes) and not context.has_sizes and statement then
    context.script:call("cudaize", statement.number, "serial", context.sizes, {})
  end
end

-- Generating loops is slow, and can fail only where their bounds have many divisions.
local function is_regular(loop)
  return not loop.loaded and #loop.follows == 0
end

local function write_recipe(context, effort)
  local kernels
  context.graph, kernels =
    structure.find_kernels(context.script, context.reassociate, effort.restructures)
  for _, statement in ipairs(nest.statements()) do
    for _, name in ipairs(lists.pluck(statement.loops, "kernel")) do
      context.taken[name] = true
    end
  end
  explain_sequential_loops(context)
  if effort.is_wary then
    native.try_to_lower(true)
  end
  lengths.note_typical(context.graph.loops, context.typical)
  for at, found in ipairs(kernels) do
    kernels[at] = kernel.new(context, found)
  end
  for at, versions in ipairs(choice.allot_versions(context, kernels)) do
    schedule_kernel(context, kernels[at], versions)
  end
  declare_sizes(context)
  if not effort.is_wary then
    native.try_to_lower(not lists.all(context.graph.loops, is_regular))
  end
end

-- Asking the compiler takes time, so it is asked about each kernel only once it has refused the
-- whole.
local EFFORTS = {
  { restructures = true },
  { restructures = true, is_wary = true },
  { is_wary = true },
}

-- Decides with the tunables' first values, so that other values change sizes and nothing else.
-- Returns the text of the commands, and the remarks. `taken` has the names of the kernels of other
-- regions, and gets those of this one. `options.versions` is reduced by those that it makes.
return function(options, taken)
  local failure
  -- Where the recipe has broken a dependence, only the last effort can blame its command.
  for _, effort in ipairs(lists.slice(EFFORTS, native.violations() > 0 and #EFFORTS or 1)) do
    local context = { script = script.new(), remarks = {}, taken = nest.deep_copy(taken) }
    context.sizes, context.reassociate = options.sizes, options.reassociate
    context.typical, context.is_wary = options.typical, effort.is_wary
    context.typical_values = options.typical_values
    context.may_version, context.spare_versions = effort.restructures, options.versions
    context.script.may_version = options.versions > 0
    context.precision, context.uneven_rows = options.precision, options.uneven_rows
    local must_replay = false
    local ok, problem = nest.attempt(nil, function()
      write_recipe(context, effort)
      must_replay = not context.script:declare_tunables()
      assert(not must_replay)
    end)
    if must_replay then
      context.script:replay()
    end
    if ok or must_replay then
      for name in pairs(context.taken) do
        taken[name] = true
      end
      options.versions = context.spare_versions
      return context.script:text(), context.remarks
    end
    failure = problem
  end
  error(failure, 0)
end
