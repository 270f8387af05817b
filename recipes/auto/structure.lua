-- Decides, from the outside in, which loops stay sequential and which nests become kernels. On the
-- way it privatises arrays, and distributes, exchanges, splits and skews loops, where that frees
-- parallel ones, and it fuses neighbours that are alike.

local chip = require("auto.chip")
local graph = require("auto.graph")
local lists = require("auto.lists")
local neighbours = require("auto.neighbours")
local partition = require("auto.partition")
local schemes = require("auto.schemes")
local scratch = require("auto.scratch")

local structure = {}
structure.__index = structure

-- One block does this many iterations in about the time that a launch takes.
local ONE_BLOCK = 8192

local function iterations(loops)
  local product = 1.0
  for _, loop in ipairs(loops) do
    product = product * (loop.trips or math.huge)
  end
  return product
end

local function has_mapping(statements, depth)
  return #lists.pluck(graph.loops_in(statements, depth), "kernel") > 0
end

local function parallel_inside(statements, depth)
  return partition.most_parallel(statements, depth + 1, graph.main_of(statements))
end

-- Whether the steps of a sequential loop are too small for a launch each. A single loop whose
-- bounds follow the steps is, since the work grows with the square of its length.
local function fits_one_block(statements, depth)
  local has_work = false
  for _, statement in ipairs(statements) do
    local spread = lists.filter(lists.slice(statement.loops, depth + 2), function(loop)
      return graph.can_spread(loop) and loop.trips ~= 1
    end)
    local is_triangle = #spread == 1 and (spread[1].loaded or graph.is_ragged(spread[1], depth))
    if iterations(spread) > ONE_BLOCK and not is_triangle then
      return false
    end
    has_work = has_work or #spread > 0
  end
  return has_work
end

-- How the loop at level `depth + 1` becomes a kernel with many blocks, if it should.
local function kind_of_kernel(statements, depth)
  local loop, parallel = statements[1].loops[depth + 1], graph.parallel_loops(statements, depth)
  local is_narrow = iterations(parallel) < chip.WARP
    and lists.find(graph.loops_in(statements, depth), graph.is_long)
  if #parallel > 0 and not is_narrow then
    local gains_inside = #parallel == 1
      and not graph.can_spread(loop)
      and not loop.loaded
      and parallel_inside(statements, depth) > 1
    return not gains_inside and "grid" or nil
  end
  local free = graph.parallel_or_reduction_loops(statements, depth)
  if lists.contains(free, loop) and iterations(free) >= chip.WARP then
    return "total"
  end
end

-- After an edit. Only what is asked for is read again.
function structure:refresh()
  self.graph = nil
end

-- The graph around statement `s`, or else the whole.
function structure:graph_around(s)
  if not (self.graph and (self.graph.is_whole or s and self.graph.numbered[s])) then
    self.graph = self.read_graph(s)
  end
  return self.graph
end

function structure:statements_at(s, depth)
  return self:graph_around(s).numbered[s].loops[depth + 1].statements
end

-- Returns a statement of each new loop.
function structure:distribute(statements, depth)
  local parts, numbers = partition.parts(statements, depth), {}
  for at, part in ipairs(parts) do
    numbers[at] = graph.number_of(part)
  end
  local name = statements[1].loops[depth + 1].name
  return #parts > 1
    and self.script:try(function()
      self.script:section("The parts of loop %s are parallel in different ways.", name)
      self.script:call("distribute", numbers, name)
    end)
    and numbers
end

-- What the first of `steps` that applies returns.
function structure:take_step(steps, statements, depth)
  for _, step in ipairs(self.may_restructure and steps or {}) do
    local outcome = step(self.script, statements, depth, self.read_graph)
    if outcome then
      self:refresh()
      return outcome
    end
  end
end

function structure:visit_all(numbers, depth)
  for _, s in ipairs(numbers) do
    self:visit(s, depth)
  end
end

function structure:visit_inside(statements, depth)
  local branches, numbers = graph.branches(statements, depth), {}
  for _, step in ipairs(self.may_restructure and { neighbours.postpone, neighbours.fuse } or {}) do
    if step(self.script, branches, depth, self.read_graph) then
      self:refresh()
      statements = depth == 0 and self:graph_around().statements
        or self:statements_at(graph.number_of(statements), depth - 1)
      branches = graph.branches(statements, depth)
    end
  end
  for _, branch in ipairs(branches) do
    numbers[#numbers + 1] = graph.number_of(branch)
  end
  self:visit_all(numbers, depth)
end

-- Schedules the loop at level `depth + 1` around statement `s`.
function structure:visit(s, depth)
  local statements = self:statements_at(s, depth)
  local loop = statements[1].loops[depth + 1]
  if loop.kernel or #lists.join(table.unpack(lists.pluck(statements, "accesses"))) == 0 then
    return
  elseif has_mapping(statements, depth) or loop.trips == 1 then
    return self:visit_inside(statements, depth + 1)
  end
  if self.may_restructure and scratch.privatize(self.script, statements, depth, self.read_graph) then
    self:refresh()
    statements = self:statements_at(s, depth)
  end
  local outcome = self:take_step(schemes.first_steps, statements, depth)
    or self.may_restructure and self:distribute(statements, depth)
    or kind_of_kernel(statements, depth)
    or self:take_step(schemes.sequential_steps, statements, depth)
    -- The host cannot read a length from device memory.
    or (loop.loaded or fits_one_block(statements, depth)) and "block"
  if type(outcome) == "table" then
    self:refresh()
    self.kernels = lists.join(self.kernels, outcome.kernels or {})
    self:visit_all(outcome, outcome.depth or depth)
  elseif outcome and outcome ~= "host" then
    table.insert(self.kernels, { s = s, depth = depth, kind = outcome })
  else
    self:visit_inside(statements, depth + 1)
  end
end

-- Returns the graph of the restructured nest, and for each kernel its `statements`, `depth` and
-- `kind`, which names its schemes.
function structure.find_kernels(script, may_reassociate, may_restructure)
  local self = setmetatable({ script = script, kernels = {} }, structure)
  self.may_restructure = may_restructure
  function self.read_graph(s)
    return graph.read(may_reassociate, s)
  end
  self:visit_inside(self:graph_around().statements, 0)
  self:graph_around()
  for _, kernel in ipairs(self.kernels) do
    kernel.statements = self:statements_at(kernel.s, kernel.depth)
  end
  return self.graph, self.kernels
end

return structure
