// Numbers the rows of a slice, and relates them to the indices of the statement that uses them.

#ifndef GPUOPT_PLAN_WINDOW_ROWGRID_H
#define GPUOPT_PLAN_WINDOW_ROWGRID_H

#include "WindowSlice.h"

namespace gpuopt {

/// The number of rows, saturating.
int64_t countRows(const WindowSlice &slice);

class RowGrid {
public:
  /// The windows are filled inside `depth` loops.
  RowGrid(const WindowSlice &slice, unsigned depth);

  /// The number of the row, from the user's indices.
  isl::aff number() const;
  /// The indices of the user in row number `row`, with 0 for the swept loops.
  isl::pw_multi_aff indicesAt(const isl::aff &row) const;
  /// The iterations of whole tiles, which have simpler bounds than the real ones.
  isl::set sweptIterations() const;

  /// Sets the swept indices to 0.
  isl::map toRow;
  /// The rows in which the user runs.
  isl::set present;

private:
  const WindowSlice &slice;
  StatementOp user;
  isl::set domain;
  unsigned depth;
};

} // namespace gpuopt

#endif
