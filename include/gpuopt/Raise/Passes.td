#ifndef GPUOPT_RAISE_PASSES_TD
#define GPUOPT_RAISE_PASSES_TD

include "mlir/Pass/PassBase.td"

#endif
