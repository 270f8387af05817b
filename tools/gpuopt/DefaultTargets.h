#ifndef GPUOPT_TOOLS_GPUOPT_DEFAULTTARGETS_H
#define GPUOPT_TOOLS_GPUOPT_DEFAULTTARGETS_H

#include "mlir/IR/MLIRContext.h"

namespace gpuopt {

/// The chips of this machine's GPUs, or else `sim`, with commas between them. A GPU for which there
/// is no target gets a warning. The caller must have no other threads.
std::string findDefaultTargets(mlir::MLIRContext &context);

} // namespace gpuopt

#endif
