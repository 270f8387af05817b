// A slice of the sequential function as C, with its local arrays and constant tables.

#ifndef GPUOPT_HOST_SLICECODE_H
#define GPUOPT_HOST_SLICECODE_H

#include "CStatements.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace gpuopt::host {

class SliceEmitter : public StatementEmitter {
protected:
  mlir::LogicalResult emitOp(mlir::Operation *op) override;
  /// The place of an argument among the pointers.
  static size_t numberOf(mlir::Value pointer);

private:
  mlir::LogicalResult emit(mlir::memref::AllocaOp op);
  mlir::LogicalResult emit(mlir::memref::GetGlobalOp op);
  mlir::LogicalResult emitConversion(mlir::Operation *op);
  std::string element(mlir::Value memory, mlir::ValueRange subscripts);

  /// The sizes of local arrays and tables.
  llvm::DenseMap<mlir::Value, llvm::SmallVector<std::string>> sizes;
};

} // namespace gpuopt::host

#endif
