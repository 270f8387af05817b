#ifndef GPUOPT_LIB_RAISE_NORMALIZE_H
#define GPUOPT_LIB_RAISE_NORMALIZE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace gpuopt::raising {

/// Gives a function written by hand, in `affine` or `scf` on ordinary memrefs, the form of imported
/// C. Refuses what raising cannot model.
mlir::LogicalResult normalize(mlir::func::FuncOp function);

/// Makes every argument a scalar or a byte pointer, and describes the C function that results.
mlir::LogicalResult adaptSignature(mlir::func::FuncOp function);

/// Replaces the ops of the `affine` dialect.
mlir::LogicalResult lowerAffine(mlir::func::FuncOp function);

} // namespace gpuopt::raising

#endif
