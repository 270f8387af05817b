// Small facts and builders that several stages share.

#ifndef GPUOPT_DIALECT_BUILDERS_H
#define GPUOPT_DIALECT_BUILDERS_H

#include "mlir/IR/Builders.h"

namespace gpuopt {

/// The most elements of a buffer in registers. A larger one would spill, so its loops stay rolled.
inline constexpr int64_t maxRegisters = 256;

/// The bytes that a scalar, a complex number or a vector takes in memory.
int64_t byteSize(mlir::Type type);

/// The 0 of a scalar or complex type.
mlir::Value createZero(mlir::OpBuilder &builder, mlir::Location loc, mlir::Type type);

/// Stops LLVM and the vendor's assembler from unrolling an `scf.for` any further.
void keepRolled(mlir::Operation *loop);

} // namespace gpuopt

#endif
