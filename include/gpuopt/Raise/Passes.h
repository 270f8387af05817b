#ifndef GPUOPT_RAISE_PASSES_H
#define GPUOPT_RAISE_PASSES_H

#include "gpuopt/Dialect/GPUOptDialect.h"
#include "mlir/Pass/Pass.h"

namespace gpuopt {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "gpuopt/Raise/Passes.h.inc"

/// Turns each function of the module into a prologue and one `gpuopt.nest`.
void buildRaisePipeline(mlir::OpPassManager &module);

} // namespace gpuopt

#endif
