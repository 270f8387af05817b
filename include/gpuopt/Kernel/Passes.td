#ifndef GPUOPT_KERNEL_PASSES_TD
#define GPUOPT_KERNEL_PASSES_TD

include "mlir/Pass/PassBase.td"

#endif
