// The attributes that `gpuopt.load` and `gpuopt.store` have in common, for an op that is either.

#ifndef GPUOPT_ANALYSIS_ACCESSATTRIBUTES_H
#define GPUOPT_ANALYSIS_ACCESSATTRIBUTES_H

#include "mlir/IR/Operation.h"

namespace gpuopt {

llvm::StringRef subscriptText(mlir::Operation *access);
void makeConditional(mlir::Operation *access);
void setIndirectDims(mlir::Operation *access, llvm::ArrayRef<int64_t> dims);
void setIndirect(mlir::Operation *access, llvm::ArrayRef<int64_t> dims,
                 mlir::ValueRange subscripts);
void removeUpdate(mlir::Operation *access);

} // namespace gpuopt

#endif
