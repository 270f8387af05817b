// Local simplifications. Upstream's canonicalisation would also move and merge statements.

#ifndef GPUOPT_LIB_RAISE_CLEANUP_H
#define GPUOPT_LIB_RAISE_CLEANUP_H

#include "mlir/IR/Builders.h"

namespace gpuopt::raising {

/// Erases what is unused under `root`, and the stores to variables that are never read.
void removeDeadCode(mlir::Operation *root);
/// Replaces an `scf.if` that only chooses between two values. Returns what is left of `op`.
mlir::Operation *replaceBySelect(mlir::Operation *op);
/// Whether two ops without regions are the same operation on the same operands.
bool computesSame(mlir::Operation *first, mlir::Operation *second);
/// For an op that may now see operands that it never saw in the C.
void dropOverflowFlags(mlir::Operation *op);
/// Converts between `index` and an integer type, if need be.
mlir::Value castIndex(mlir::OpBuilder &builder, mlir::Value value, mlir::Type type);

} // namespace gpuopt::raising

#endif
