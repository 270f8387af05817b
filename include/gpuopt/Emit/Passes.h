#ifndef GPUOPT_EMIT_PASSES_H
#define GPUOPT_EMIT_PASSES_H

#include "gpuopt/Plan/Passes.h"

namespace gpuopt {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "gpuopt/Emit/Passes.h.inc"

/// Plans the nest, and then turns it into host loops and `gpu.launch` ops.
void buildCodeGenPipeline(mlir::OpPassManager &module);

} // namespace gpuopt

#endif
