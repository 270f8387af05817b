#ifndef GPUOPT_PLAN_PASSES_H
#define GPUOPT_PLAN_PASSES_H

#include "gpuopt/Dialect/GPUOptDialect.h"
#include "mlir/Pass/Pass.h"

namespace gpuopt {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "gpuopt/Plan/Passes.h.inc"

/// Checks the schedule, then gives the nest its kernels, buffers, copies and barriers.
void buildPlanPipeline(mlir::OpPassManager &module);

} // namespace gpuopt

#endif
