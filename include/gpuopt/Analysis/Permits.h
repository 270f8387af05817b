#ifndef GPUOPT_ANALYSIS_PERMITS_H
#define GPUOPT_ANALYSIS_PERMITS_H

#include "gpuopt/Dialect/NestOps.h"

namespace gpuopt {

llvm::SmallVector<PermitAttr> permitsOf(StatementOp statement);

/// Gives the statements in `loop` a permit for it. See `PermitAttr`.
void addPermits(LoopOp loop, std::optional<Combining> combining, mlir::Location loc);
/// Waives the indirect dependences of `statement` on itself that `loop` carries. Nobody vouches for
/// that, so the permit has no location.
void addProvenPermit(LoopOp loop, StatementOp statement);

} // namespace gpuopt

#endif
