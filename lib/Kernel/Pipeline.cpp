#include "gpuopt/Kernel/Passes.h"

void gpuopt::buildKernelPipeline(mlir::OpPassManager &, llvm::ArrayRef<TargetAttr>) {}
