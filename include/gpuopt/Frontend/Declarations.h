#ifndef GPUOPT_FRONTEND_DECLARATIONS_H
#define GPUOPT_FRONTEND_DECLARATIONS_H

#include "mlir/IR/Operation.h"

namespace gpuopt {

/// Replaces each `gpuopt.interface` below `root`, whose declarations are text, by a `c.signature`.
mlir::LogicalResult importDeclarations(mlir::Operation *root);

} // namespace gpuopt

#endif
