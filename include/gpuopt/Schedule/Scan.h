// The primitives for loops that pass values from one iteration to the next. See Primitives.h.

#ifndef GPUOPT_SCHEDULE_SCAN_H
#define GPUOPT_SCHEDULE_SCAN_H

#include "gpuopt/Analysis/Nest.h"

namespace gpuopt::scheduling {

/// Waives the dependences on the running values of `loop`, and on what they append to. If it
/// packs an array in place, a new statement with `firstNumber` copies that first.
mlir::LogicalResult scan(LoopOp loop, int64_t firstNumber, mlir::Location loc);

/// Leaves out the stores to `array` that a later iteration of `loop` overwrites unread.
mlir::LogicalResult keepLastStores(LoopOp loop, llvm::StringRef array, mlir::Location loc);

/// Lets only the last iteration of `loop` store to each element that `statement` picks by data. New
/// statements from `firstNumber` on find that iteration.
mlir::LogicalResult arbitrate(StatementOp statement, LoopOp loop, int64_t firstNumber,
                              mlir::Location loc);

} // namespace gpuopt::scheduling

#endif
