#ifndef GPUOPT_TARGET_PASSES_TD
#define GPUOPT_TARGET_PASSES_TD

include "mlir/Pass/PassBase.td"

#endif
