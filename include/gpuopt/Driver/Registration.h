#ifndef GPUOPT_DRIVER_REGISTRATION_H
#define GPUOPT_DRIVER_REGISTRATION_H

#include "mlir/IR/DialectRegistry.h"

namespace gpuopt {

/// Adds gpuopt's dialect and transform ops, and all upstream dialects.
void registerDialects(mlir::DialectRegistry &registry);
/// Registers gpuopt's passes and named pipelines, and all upstream passes.
void registerPasses();

} // namespace gpuopt

#endif
