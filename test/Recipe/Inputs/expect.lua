-- Assertions that the tests of recipes share.

-- A placeholder is written "_".
function expect_levels(s, expected)
  local names = cur_indices(s)
  for at, name in ipairs(names) do
    names[at] = name == "" and "_" or name
  end
  local found = table.concat(names, " ")
  if found ~= expected then
    error(("the levels are '%s', not '%s'"):format(found, expected), 2)
  end
end

function expect_values(expected, ...)
  local found = table.concat({ ... }, " ")
  if found ~= expected then
    error(("the values are '%s', not '%s'"):format(found, expected), 2)
  end
end

function expect_refusal(text, command, ...)
  local ok, message = pcall(command, ...)
  if ok or not message:find(text, 1, true) then
    error(("expected a refusal with '%s', but got '%s'"):format(text, tostring(message)), 2)
  end
end
