-- Unrolling, vectorising and pipelining.

local args = require("core.args")
local edit = require("core.edit")
local nest = require("core.nest")
local queries = require("commands.queries")

local commands = {}

-- unroll_to_depth makes no more copies of a statement than this.
local MOST_COPIES = 2048

-- A loop that is named without a statement stands for its distributed copies too.
local function on_all_copies(op, given, s, loop, attributes)
  local twins = given == nil and nest.twins(s, loop) or {}
  for _, other in ipairs({ s, table.unpack(twins) }) do
    edit.on_loop(op, other, loop.name, attributes)
  end
end

function commands.unroll(...)
  local all, options = table.pack(...), nil
  if type(all[all.n]) == "table" then
    options, all.n = all[all.n], all.n - 1
  end
  local jam = args.options(options, "the options", { "jam" }).jam ~= false
  local given, reference, amount = args.statement_before_loop(2, table.unpack(all, 1, all.n))
  local s, loop = nest.locate(given, reference)
  amount = args.integer(amount or 0, "the amount")
  if edit.is_virtual(s) then
    return false
  end
  local trips = nest.range(s, loop).trips
  on_all_copies("unroll", given, s, loop, { factor = amount, jam = jam })
  if amount > 1 and (not trips or (amount < trips and trips % amount ~= 0)) then
    for _, other in ipairs(nest.inside(s, loop.name)) do
      edit.add_virtual(other, ("the remainder of loop '%s'"):format(loop.name), math.huge, {})
    end
  end
  return true
end

-- The compiler decides how the remainder is unrolled.
function commands.unroll_extra(...)
  local s, reference, amount, split_at = args.statement_before_loop(2, ...)
  if split_at ~= nil and split_at ~= 0 then
    native.remark("unroll_extra: the last level has no effect, since a remainder follows its loop")
  end
  return commands.unroll(s, reference, amount)
end

-- Unrolls the constant-length loops inside `outermost`, innermost first.
local function unroll_inside(s, outermost, seen)
  local loops, copies = nest.loops(s), 1
  for at = #loops, args.index_of(nest.names_of(loops), outermost) + 1, -1 do
    local loop = loops[at]
    local trips = not loop.dim and nest.range(s, loop).trips
    local is_open = trips and not seen[loop.id] and loop.unroll ~= 0 and not loop.vectorize
    seen[loop.id] = true
    if is_open and copies > 1 and copies * trips > MOST_COPIES then
      local text = "loop '%s' is not unrolled: that would make more than %d copies of its body"
      native.remark(text:format(loop.name, MOST_COPIES))
    elseif is_open then
      edit.on_loop("unroll", s, loop.name, { factor = 0 })
    end
    copies = math.min(copies * (trips or 1), MOST_COPIES + 1)
  end
end

-- In CUDA-CHiLL too, the depth only sets the order in which the loops are unrolled.
function commands.unroll_to_depth(depth)
  if args.integer(depth, "the depth") < 1 then
    args.reject(depth, "the depth", "at least 1")
  end
  local dim = table.remove(queries.thread_indices())
  if not dim then
    native.remark("unroll_to_depth has no effect: no loop is mapped to threads yet")
    return
  end
  local seen = {}
  for _, statement in ipairs(nest.statements()) do
    local thread_loop = table.remove(nest.mapped_to(statement.number, dim))
    if thread_loop then
      unroll_inside(statement.number, thread_loop.name, seen)
    end
  end
end

function commands.vectorize(...)
  local given, reference = args.statement_before_loop(1, ...)
  local s, loop = nest.locate(given, reference)
  on_all_copies("vectorize", given, s, loop)
end

function commands.pipeline(...)
  local s, reference, stages = args.statement_before_loop(2, ...)
  local loop
  s, loop = nest.locate(s, reference)
  edit.on_loop("pipeline", s, loop.name, { stages = args.integer(stages, "the number of stages") })
end

return commands
