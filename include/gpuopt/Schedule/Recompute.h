#ifndef GPUOPT_SCHEDULE_RECOMPUTE_H
#define GPUOPT_SCHEDULE_RECOMPUTE_H

#include "gpuopt/Analysis/Nest.h"

namespace gpuopt::scheduling {

/// Repeats just before `loop` the statements that have filled the local `array`, under numbers from
/// `firstNumber`. They fill a new one, which all that follows uses. The schedule must be legal, and
/// becomes the original order.
mlir::LogicalResult recompute(LoopOp loop, llvm::StringRef array, int64_t firstNumber,
                              mlir::Location loc);

} // namespace gpuopt::scheduling

#endif
