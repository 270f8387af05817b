#ifndef GPUOPT_LIB_RAISE_INSPECTOR_H
#define GPUOPT_LIB_RAISE_INSPECTOR_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace gpuopt::raising {

/// A load or a store of the C whose range is only an estimate.
struct UncertainAccess {
  mlir::Location loc;
  /// The number of the argument that it goes through.
  unsigned pointer;
  bool writes;
  /// Whether not even a declared size limits it.
  bool isUnbounded;
  size_t rank;
};

/// Makes the inspector of `accesses`, if there are any, from a copy of `function` that was taken
/// before it became a nest.
void addInspector(mlir::func::FuncOp function, mlir::OwningOpRef<mlir::func::FuncOp> sequential,
                  llvm::ArrayRef<UncertainAccess> accesses);

} // namespace gpuopt::raising

#endif
