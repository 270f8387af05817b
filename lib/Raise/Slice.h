#ifndef GPUOPT_LIB_RAISE_SLICE_H
#define GPUOPT_LIB_RAISE_SLICE_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace gpuopt::raising {

/// The stores whose values `load` may see.
llvm::SmallVector<mlir::Operation *> storesReaching(mlir::memref::LoadOp load);

/// `roots`, and all ops that decide whether they run and what their operands are.
llvm::DenseSet<mlir::Operation *> backwardSlice(llvm::ArrayRef<mlir::Operation *> roots);

/// Erases the other ops of `function`. A value that only unused results need becomes 0.
void keepOnly(mlir::Operation *function, const llvm::DenseSet<mlir::Operation *> &slice);

/// Whether the counter of `loop` is itself a subscript of a load or a store.
bool isIndexedBy(mlir::Operation *access, mlir::Operation *loop);

} // namespace gpuopt::raising

#endif
