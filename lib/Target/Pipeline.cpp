#include "gpuopt/Target/Passes.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;

void gpuopt::buildTargetPipeline(OpPassManager &module) {
  OpPassManager &kernels = module.nest<gpu::GPUModuleOp>();
  kernels.addPass(createLowerMathPass());
  kernels.addPass(createLowerKernelsPass());
  kernels.addPass(createFinalizeLLVMPass());
}
