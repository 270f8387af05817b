#ifndef GPUOPT_LIB_DRIVER_JOINPLANS_H
#define GPUOPT_LIB_DRIVER_JOINPLANS_H

#include "mlir/IR/BuiltinOps.h"

namespace gpuopt {

/// `module` holds the kernel IR of plan 0, and `others` that of the further plans of the same
/// functions. Moves their kernels and launches into `module`, where each function then runs the
/// plan that the device's code belongs to.
mlir::LogicalResult joinPlans(mlir::ModuleOp module,
                              llvm::ArrayRef<mlir::OwningOpRef<mlir::ModuleOp>> others);

} // namespace gpuopt

#endif
