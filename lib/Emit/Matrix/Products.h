#ifndef GPUOPT_EMIT_MATRIX_PRODUCTS_H
#define GPUOPT_EMIT_MATRIX_PRODUCTS_H

#include "Scope.h"
#include "mlir/IR/IRMapping.h"

namespace gpuopt::matrix {

/// The shared buffers that products need during one loop, each with the loop that had it last.
using Leases = llvm::SmallVector<std::pair<mlir::Value, LoopOp>>;

/// Emits the nest under `top`, which has a `gpuopt.product`, for all threads of a block together.
mlir::LogicalResult emitProduct(mlir::OpBuilder &builder, LoopOp top, const KernelShape &shape,
                                const Scope &scope, Domains &domains,
                                const mlir::IRMapping &buffers, Leases &leases);

} // namespace gpuopt::matrix

#endif
