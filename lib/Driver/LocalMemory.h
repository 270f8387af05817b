#ifndef GPUOPT_LIB_DRIVER_LOCALMEMORY_H
#define GPUOPT_LIB_DRIVER_LOCALMEMORY_H

#include "gpuopt/Driver/Resources.h"
#include "gpuopt/Driver/Summary.h"

namespace gpuopt {

/// Tells of each `copy_to_registers` that lies in local memory in a lowered module. `resources` are
/// by the kernels' symbols, and empty for the simulator.
void remarkOnLocalMemory(mlir::gpu::GPUModuleOp module, llvm::ArrayRef<KernelOutline> kernels,
                         const llvm::StringMap<Resources> &resources);

} // namespace gpuopt

#endif
