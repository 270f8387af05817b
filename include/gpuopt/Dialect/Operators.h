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

/// Widens or rounds a real or a complex number to `type`. An integer has that type already.
mlir::Value convertReal(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value value,
                        mlir::Type type);

/// Joins `term`, which may be wider, to `old`. The identity as a term leaves `old` as it is.
mlir::Value applyUpdate(mlir::OpBuilder &builder, mlir::Location loc, UpdateAttr update,
                        mlir::Value old, mlir::Value term);

/// The form `max if ogt`, for the ops' assembly formats.
mlir::ParseResult parseUpdate(mlir::OpAsmParser &parser, UpdateAttr &update);
void printUpdate(mlir::OpAsmPrinter &printer, mlir::Operation *op, UpdateAttr update);

} // namespace gpuopt

#endif
