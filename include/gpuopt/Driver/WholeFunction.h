#ifndef GPUOPT_DRIVER_WHOLEFUNCTION_H
#define GPUOPT_DRIVER_WHOLEFUNCTION_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace gpuopt {

/// Imports the function with host code that `declaration` stands for as one nest, which would be
/// slow but tells all that it does with its arguments. Null, and silent, if the front end cannot.
mlir::OwningOpRef<mlir::ModuleOp> importWhole(mlir::func::FuncOp declaration);

/// A copy of an imported module with one function, raised. Null, and silent, if that fails.
mlir::OwningOpRef<mlir::ModuleOp> raiseCopy(mlir::ModuleOp imported);

} // namespace gpuopt

#endif
