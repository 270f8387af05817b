#ifndef GPUOPT_TRANSFORMOPS_EXTENSION_H
#define GPUOPT_TRANSFORMOPS_EXTENSION_H

#include "mlir/IR/DialectRegistry.h"

namespace gpuopt {

/// Adds the `transform.gpuopt` ops to the transform dialect.
void registerTransformOps(mlir::DialectRegistry &registry);

} // namespace gpuopt

#endif
