// The primitive for rows of very uneven length. It follows Primitives.h.

#ifndef GPUOPT_SCHEDULE_LONGROWS_H
#define GPUOPT_SCHEDULE_LONGROWS_H

#include "gpuopt/Analysis/Nest.h"

namespace gpuopt::scheduling {

/// Moves the longest runs of `loop`, a sum between two loaded limits, to a nest that sums them in
/// `slots` pieces of similar length. That happens only for sizes that meet `condition`, if there is
/// one. The schedule must be legal, and becomes the original order. The three new statements are
/// numbered from `firstNumber`.
mlir::LogicalResult shareLongRows(LoopOp loop, int64_t slots, llvm::StringRef condition,
                                  int64_t firstNumber, mlir::Location loc);

} // namespace gpuopt::scheduling

#endif
