// The one place where IR that an earlier release stored is brought up to date.

#ifndef GPUOPT_DRIVER_UPGRADE_H
#define GPUOPT_DRIVER_UPGRADE_H

#include "mlir/Pass/PassManager.h"

namespace gpuopt {

/// To be run on all IR that is read. It leaves today's IR as it is.
mlir::LogicalResult upgrade(mlir::Operation *module);

/// For a tool that leaves the reading to MLIR.
bool mayNeedUpgrade(llvm::StringRef file);
void prependUpgrade(mlir::OpPassManager &passes);

} // namespace gpuopt

#endif
