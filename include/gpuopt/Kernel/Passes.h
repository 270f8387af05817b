#ifndef GPUOPT_KERNEL_PASSES_H
#define GPUOPT_KERNEL_PASSES_H

#include "gpuopt/Dialect/GPUOptDialect.h"
#include "mlir/Pass/Pass.h"

namespace gpuopt {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "gpuopt/Kernel/Passes.h.inc"

/// Turns `gpu.launch` ops into optimised kernel IR, in each of the module's empty `gpu.module`s.
void buildKernelPipeline(mlir::OpPassManager &module);

} // namespace gpuopt

#endif
