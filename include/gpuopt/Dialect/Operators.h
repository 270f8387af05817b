// The operators of reductions, as arithmetic on integers, reals and complex numbers.

#ifndef GPUOPT_DIALECT_OPERATORS_H
#define GPUOPT_DIALECT_OPERATORS_H

#include "gpuopt/Dialect/GPUOptDialect.h"

namespace gpuopt {

/// The value that leaves any other as it is, the sign of a zero included.
mlir::Value createIdentity(mlir::OpBuilder &builder, mlir::Location loc, Operator kind,
                           mlir::Type type);

mlir::Value applyOperator(mlir::OpBuilder &builder, mlir::Location loc, Operator kind,
                          mlir::Value left, mlir::Value right);

} // namespace gpuopt

#endif
