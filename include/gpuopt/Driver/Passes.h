#ifndef GPUOPT_DRIVER_PASSES_H
#define GPUOPT_DRIVER_PASSES_H

#include "gpuopt/Dialect/GPUOptDialect.h"
#include "mlir/Pass/Pass.h"

namespace gpuopt {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "gpuopt/Driver/Passes.h.inc"

/// Plans scheduled nests for one target.
void buildPlanPipeline(mlir::OpPassManager &module, TargetAttr target);

/// Turns scheduled nests into host functions and one `gpu.module` of kernel IR for each target.
void buildKernelIRPipeline(mlir::OpPassManager &module, llvm::ArrayRef<TargetAttr> targets);

/// The same, with the kernels lowered to the LLVM dialect.
void buildLowerPipeline(mlir::OpPassManager &module, llvm::ArrayRef<TargetAttr> targets);

/// Registers the pipelines that take `target=A,B,...`.
void registerTargetedPipelines();

} // namespace gpuopt

#endif
