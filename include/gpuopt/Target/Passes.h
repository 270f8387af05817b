#ifndef GPUOPT_TARGET_PASSES_H
#define GPUOPT_TARGET_PASSES_H

#include "gpuopt/Dialect/GPUOptDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/Pass.h"

namespace gpuopt {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "gpuopt/Target/Passes.h.inc"

/// Lowers each `gpu.module` from kernel IR to the LLVM dialect of its target.
void buildTargetPipeline(mlir::OpPassManager &module);

} // namespace gpuopt

#endif
