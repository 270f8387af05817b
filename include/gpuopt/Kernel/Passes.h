#ifndef GPUOPT_KERNEL_PASSES_H
#define GPUOPT_KERNEL_PASSES_H

#include "gpuopt/Dialect/GPUOptDialect.h"
#include "mlir/Pass/Pass.h"

namespace gpuopt {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "gpuopt/Kernel/Passes.h.inc"

/// `gpuopt-outline`, which first makes a `gpu.module` for each target.
std::unique_ptr<mlir::Pass> createOutlineKernels(llvm::ArrayRef<TargetAttr> targets);

/// Turns `gpu.launch` ops into optimised kernel IR, in one `gpu.module` for each target.
void buildKernelPipeline(mlir::OpPassManager &module, llvm::ArrayRef<TargetAttr> targets);

} // namespace gpuopt

#endif
