#ifndef GPUOPT_LIB_COST_PROMOTION_H
#define GPUOPT_LIB_COST_PROMOTION_H

#include "mlir/IR/BuiltinOps.h"

namespace gpuopt::cost {

/// Kernel IR leaves it to LLVM to keep the `y[i]` of `y[i] += ...` in a register during a loop.
/// This copy of it has the accesses that are left then. It is for counting, and computes no such
/// sum.
mlir::OwningOpRef<mlir::ModuleOp> withPromotedElements(mlir::ModuleOp module);

} // namespace gpuopt::cost

#endif
