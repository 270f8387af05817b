// What a build tells the user about the code that it has made.

#ifndef GPUOPT_DRIVER_SUMMARY_H
#define GPUOPT_DRIVER_SUMMARY_H

#include "gpuopt/Dialect/GPUOptDialect.h"
#include "mlir/IR/BuiltinOps.h"

namespace gpuopt {

/// What the schedule says of a kernel, and lowering forgets.
struct KernelOutline {
  std::string name, function;
  /// Of its statements.
  llvm::SmallVector<mlir::FileLineColLoc> places;
  llvm::SmallVector<std::string> hostLoops;
  llvm::SmallVector<StageAttr> registerCopies;
  /// The loops of which the recipe vouches that they are parallel.
  llvm::SmallVector<mlir::Location> vouchers;
};

/// Of a module whose kernels have just been formed.
std::vector<KernelOutline> outlineKernels(mlir::ModuleOp module);

/// Prints an indented line for each kernel of a lowered module, and for each assumption.
void printSummary(llvm::raw_ostream &os, mlir::ModuleOp module,
                  llvm::ArrayRef<KernelOutline> kernels);

} // namespace gpuopt

#endif
