-- Lua drops surplus arguments without a word, so each command's are counted here.

local usage = {}

local most_arguments = {
  [0] = [[block_dims block_indices num_statement num_statements original print_dep print_idx
    print_ri print_space thread_dims thread_indices]],
  [[accesses auto_schedule cur_indices estimate guard_tiles list_to_string print_code unroll_to_depth]],
  [[known launch_bounds tunable]],
  [[init]],
}

-- These may have a statement, or a list of them, in front.
local most_after_statement = {
  [[add_sync arbitrate assume_parallel chk_cur_level copy_to_constant copy_to_constant_no_tile
    distribute distribute_by_index find_cur_level fuse hard_loop_bounds is_in_indices nonsingular
    normalize_index permute reverse scan trip_count vectorize]],
  [[collapse copy_to_registers copy_to_texture extract keep_last_store peel pipeline privatize
    recompute reduce rename_index scale shift shift_to skew snapshot split tensorize version]],
  [[block_pivots copy_to_shared line_sweep share_long_rows slide stream unroll unroll_extra
    wavefront]],
  [[cudaize cudaize5arg time_tile]],
  [[tile_by_index]],
  [[tile]],
  [8] = [[datacopy datacopy_privatized]],
}

local function by_command(lists)
  local counts = {}
  for count, names in pairs(lists) do
    for name in names:gmatch("%S+") do
      counts[name] = count
    end
  end
  return counts
end

local plain, after_statement = by_command(most_arguments), by_command(most_after_statement)

local function may_be_statement(value)
  local first = type(value) == "table" and value[1] or value
  return value == nil or type(first) == "number"
end

-- Returns the arguments that a command takes, and warns of any others.
function usage.trim(command, ...)
  local all, most = table.pack(...), plain[command]
  if after_statement[command] then
    most = after_statement[command] + (may_be_statement(all[1]) and 1 or 0)
  end
  for at = (most or all.n) + 1, all.n do
    if all[at] ~= nil then
      native.warn(("%s takes no argument %d, so it is ignored"):format(command, at))
    end
  end
  return table.unpack(all, 1, math.min(all.n, most or all.n))
end

return usage
