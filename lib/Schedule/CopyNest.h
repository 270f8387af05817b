// New statements that copy between an array and a temporary that stands in for it.

#ifndef GPUOPT_LIB_SCHEDULE_COPYNEST_H
#define GPUOPT_LIB_SCHEDULE_COPYNEST_H

#include "gpuopt/Analysis/Access.h"

namespace gpuopt::scheduling {

/// A *cell* of the temporary is the indices of the loops around the copy, then the array's
/// subscripts.
struct CopyNest {
  /// Without an array, the cells, which are integers, are cleared.
  mlir::Value array, temporary;
  /// What printed code calls the temporary.
  std::string label;
  isl::set cells;
  /// Whether the temporary is written.
  bool isInwards;
};

/// The cell that an access touches, if the copy lies in the first `depth` loops around it.
isl::pw_multi_aff cellOf(const Access &access, unsigned depth);

void addCopyNest(mlir::OpBuilder builder, mlir::Location loc, CopyNest copy, int64_t number);

} // namespace gpuopt::scheduling

#endif
