#ifndef GPUOPT_KERNEL_MEMORY_WATCHERS_H
#define GPUOPT_KERNEL_MEMORY_WATCHERS_H

#include "Launch.h"

namespace gpuopt::kernel {

/// Gives a twin to each kernel of `function` whose accesses the host cannot vouch for.
void addWatchers(mlir::func::FuncOp function, mlir::gpu::GPUModuleOp kernels);

} // namespace gpuopt::kernel

#endif
