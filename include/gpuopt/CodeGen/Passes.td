#ifndef GPUOPT_CODEGEN_PASSES_TD
#define GPUOPT_CODEGEN_PASSES_TD

include "mlir/Pass/PassBase.td"

#endif
