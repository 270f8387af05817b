-- What the scheduler takes for granted of a chip.
--
-- One recipe serves all targets, so these hold on each of them. What depends on the target, such as
-- how the lanes share a copy or a sum, is decided when the recipe's nest is planned.

return {
  -- The narrowest warp. One of 64 lanes holds two such groups of threads.
  WARP = 32,
  BANKS = 32,
  -- In bytes.
  SECTOR = 32,
  WIDEST_ACCESS = 16,
  -- What a block may use.
  SHARED_BYTES = 48 * 1024,
}
