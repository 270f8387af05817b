#ifndef GPUOPT_DRIVER_REGISTRATION_H
#define GPUOPT_DRIVER_REGISTRATION_H

#include "mlir/IR/DialectRegistry.h"

namespace gpuopt {

/// Adds gpuopt's dialect and transform ops, and all upstream dialects.
void registerDialects(mlir::DialectRegistry &registry);
/// Registers gpuopt's passes and named pipelines, and all upstream passes.
void registerPasses();

/// The versions of gpuopt and of the LLVM and isl that it runs with.
void printVersion(llvm::raw_ostream &os);

} // namespace gpuopt

#endif
