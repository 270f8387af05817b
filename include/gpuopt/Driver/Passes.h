#ifndef GPUOPT_DRIVER_PASSES_H
#define GPUOPT_DRIVER_PASSES_H

#include "gpuopt/Dialect/GPUOptDialect.h"
#include "mlir/Pass/Pass.h"

namespace gpuopt {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "gpuopt/Driver/Passes.h.inc"

/// Turns a scheduled nest into a host function and one lowered `gpu.module` for each target.
void buildLowerPipeline(mlir::OpPassManager &module, llvm::ArrayRef<TargetAttr> targets);

/// Registers `gpuopt-kernel` and `gpuopt-lower`, which take `target=A,B,...`.
void registerTargetedPipelines();

} // namespace gpuopt

#endif
