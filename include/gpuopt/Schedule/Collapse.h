#ifndef GPUOPT_SCHEDULE_COLLAPSE_H
#define GPUOPT_SCHEDULE_COLLAPSE_H

#include "gpuopt/Analysis/Nest.h"

namespace gpuopt::scheduling {

/// Merges perfectly nested rectangular loops, outermost first, into one that counts their
/// iterations from 0. Unlike the other primitives it needs a legal schedule, since that schedule
/// becomes the original order. On failure it reports at `loc` and leaves the IR as it was. It may
/// throw isl::exception.
mlir::LogicalResult collapse(llvm::ArrayRef<LoopOp> loops, llvm::StringRef name,
                             mlir::Location loc);

} // namespace gpuopt::scheduling

#endif
