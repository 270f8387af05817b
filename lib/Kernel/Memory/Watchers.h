#ifndef GPUOPT_KERNEL_MEMORY_WATCHERS_H
#define GPUOPT_KERNEL_MEMORY_WATCHERS_H

#include "Launch.h"

namespace gpuopt::kernel {

/// Whether data may lead a pointer's accesses beyond what the host knows of them: at most a
/// declared size or a size entry, which C does not enforce.
bool hasOpenExtent(mlir::Value value);

/// Gives a twin to each kernel of `function` whose accesses the host cannot vouch for.
void addWatchers(mlir::func::FuncOp function, mlir::gpu::GPUModuleOp kernels);

} // namespace gpuopt::kernel

#endif
