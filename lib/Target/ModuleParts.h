#ifndef GPUOPT_TARGET_MODULEPARTS_H
#define GPUOPT_TARGET_MODULEPARTS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace gpuopt::target {

/// Ops of a lowered gpu.module that can be compiled without the others, in their order.
using Part = llvm::SmallVector<mlir::Operation *>;

/// Cuts a large module into a few parts, each with all declarations of functions. The parts depend
/// on the module alone, so the code is the same on any number of cores.
llvm::SmallVector<Part> partition(mlir::gpu::GPUModuleOp module);

} // namespace gpuopt::target

#endif
