#ifndef GPUOPT_LIB_HOST_COVERAGE_H
#define GPUOPT_LIB_HOST_COVERAGE_H

#include "CStatements.h"
#include "gpuopt/Dialect/ProgramOps.h"

namespace gpuopt::host {

/// What is left of a loop of an inspector.
struct Iterations {
  mlir::Operation *loop;
  /// The variables that hold its counter's range, or "" for all of that.
  std::string first, end;
};

/// Whether the loops and the tests around each range limit it, given what is known before `loop`.
bool canBound(mlir::Operation *loop, llvm::ArrayRef<RangeOp> ranges);

/// Declares a `gpuopt_interval` around the bytes of each range, and returns their names.
llvm::SmallVector<std::string> emitBounds(StatementEmitter &emitter, const Iterations &remaining,
                                          llvm::ArrayRef<RangeOp> ranges);

} // namespace gpuopt::host

#endif
