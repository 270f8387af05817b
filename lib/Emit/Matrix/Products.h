#ifndef GPUOPT_EMIT_MATRIX_PRODUCTS_H
#define GPUOPT_EMIT_MATRIX_PRODUCTS_H

#include "Scope.h"
#include "gpuopt/Plan/TileProduct.h"
#include "mlir/IR/IRMapping.h"

namespace gpuopt::matrix {

/// The shared buffers of the products of one launch.
using Leases = llvm::SmallVector<Lease>;

/// Emits the nest under `top`, which has a `gpuopt.product`, for all threads of a block together.
mlir::LogicalResult emitProduct(mlir::OpBuilder &builder, LoopOp top, const KernelShape &shape,
                                const Scope &scope, Domains &domains,
                                const mlir::IRMapping &buffers, Leases &leases);

} // namespace gpuopt::matrix

#endif
