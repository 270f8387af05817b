#ifndef GPUOPT_DIALECT_ORIGINS_H
#define GPUOPT_DIALECT_ORIGINS_H

#include "gpuopt/Dialect/GPUOptDialect.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace gpuopt {

/// The part of the C signature that `value` is. Null unless it is such an argument of a function.
inline ArgumentAttr originOf(mlir::Value value) {
  auto argument = llvm::dyn_cast<mlir::BlockArgument>(value);
  auto function = llvm::dyn_cast<mlir::func::FuncOp>(value.getParentBlock()->getParentOp());
  return argument && function
             ? function.getArgAttrOfType<ArgumentAttr>(argument.getArgNumber(), attr::argument)
             : nullptr;
}

} // namespace gpuopt

#endif
