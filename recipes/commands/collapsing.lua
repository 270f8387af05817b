-- Merging nested loops into one.

local args = require("core.args")
local edit = require("core.edit")
local nest = require("core.nest")

local commands = {}

-- Brings the loops together, in their listed order, where the outermost of them stands.
local function gather(s, names)
  local order = {}
  for _, loop in ipairs(nest.loops(s)) do
    if args.index_of(names, loop.name) then
      break
    end
    order[#order + 1] = loop.name
  end
  edit.permute(s, table.move(names, 1, #names, #order + 1, order))
end

-- Distributes what stands before and after loop `inner` out of loop `outer`.
local function make_perfect(s, outer, inner)
  local all, inside = nest.inside(s, outer), nest.inside(s, inner)
  local parts = { all[1] }
  parts[#parts + 1] = inside[1] ~= all[1] and inside[1] or nil
  parts[#parts + 1] = all[args.index_of(all, inside[#inside]) + 1]
  if #parts > 1 then
    nest.apply("distribute", { statements = parts, loop = outer })
  end
end

function commands.collapse(...)
  local s, references, new = args.optional_statement(...)
  references, new = args.list(references, "the loops", args.loop), args.text(new, "the new name")
  if #references == 0 then
    args.fail('collapse needs the loops to merge, as in collapse({"i", "j"}, "ij")')
  end
  s = nest.choose(s, references, { unmapped = true })
  if edit.is_virtual(s) then
    return
  end
  local names = {}
  for at, reference in ipairs(references) do
    names[at] = nest.resolve(s, reference).name
  end
  gather(s, names)
  make_perfect(s, names[1], names[#names])
  nest.apply("collapse", { statement = s, loops = names, into = new })
  local inside = nest.inside(s, new)
  for _, other in ipairs(inside) do
    nest.note(other, new).gap = 0
  end
  nest.found_families(inside, args.index_of(nest.names_of(nest.loops(s)), new))
end

return commands
