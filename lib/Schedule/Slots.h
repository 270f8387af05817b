// Distributes the long rows of a packed array over a fixed number of slots, with no list and no
// pass over the rows.
//
// The slots mark the array at equal distances. Each finds the row under its mark by bisection, and
// takes a piece of it. A row gives its work away only if that very search finds it from both its
// first and its last mark. The search rises with the mark even where the rows are out of order, so
// all slots between find the row too, and no term is lost or added twice on any data.

#ifndef GPUOPT_LIB_SCHEDULE_SLOTS_H
#define GPUOPT_LIB_SCHEDULE_SLOTS_H

#include "BoundEdits.h"

namespace gpuopt::scheduling {

struct PackedRows {
  /// Gives a row's length, as a difference whose second operand is where the row begins.
  BoundOp length;
  /// The rows and the loops around them, and the span of the rows.
  isl::set domain;
  Span span;
  /// The iterations at the start of each row that are not to be given away.
  int64_t head;
  int64_t slots;
  /// The parameters for which the slots run.
  isl::set sizes;
};

/// Where a row begins, in the body of its bound. Null if the length is no such difference.
mlir::Value beginningOf(BoundOp length);

/// Makes the subscripts of a read that was copied from elsewhere indirect. `iterators` are the
/// values of those that it had there.
void readAt(LoadOp read, mlir::ValueRange iterators);

struct SlotBounds {
  /// For a slot: the length of its piece, the row, and the piece's first iteration.
  BoundOp piece;
  /// For a row: how many slots have its work, and the first of them.
  BoundOp shares;
  /// For a row: its length, or 0 if slots have its work.
  BoundOp kept;
};

/// `slotDomain` has the loops around the rows, and the slot. The bounds' names begin with `stem`.
SlotBounds addSlotBounds(const PackedRows &rows, const isl::set &slotDomain, llvm::StringRef stem,
                         mlir::Location loc);

} // namespace gpuopt::scheduling

#endif
