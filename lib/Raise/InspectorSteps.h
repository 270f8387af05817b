#ifndef GPUOPT_LIB_RAISE_INSPECTORSTEPS_H
#define GPUOPT_LIB_RAISE_INSPECTORSTEPS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"

namespace gpuopt::raising {

/// The uncertain accesses through one pointer.
struct Group {
  /// Their `gpuopt.range` ops in the inspector.
  llvm::SmallVector<mlir::Operation *> ranges;
  bool isUnbounded = false;
  size_t rank = 0;
};
/// By the number of the argument.
using Groups = llvm::MapVector<unsigned, Group>;

/// Moves `slice` into the module beside `function`, which is made if need be.
mlir::func::FuncOp placeBeside(mlir::func::FuncOp function,
                               mlir::OwningOpRef<mlir::func::FuncOp> slice);
/// Drops the attributes that it has from `function`, and copies the constant tables that it reads.
void finishSlice(mlir::func::FuncOp function, mlir::func::FuncOp slice);

/// Marks ops of `function` as exact, and pointers of `inspector` as approximate or guarded.
void reconcileRounding(mlir::func::FuncOp function, mlir::func::FuncOp inspector,
                       const Groups &groups);

/// For an inspector that reaches its arrays by `gpuopt.read` and `gpuopt.write`.
void shortenLoops(mlir::func::FuncOp inspector);

} // namespace gpuopt::raising

#endif
