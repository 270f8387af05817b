#include "Launch.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;

void gpuopt::buildKernelPipeline(OpPassManager &module) {
  OpPassManager &structured = module.nest<func::FuncOp>();
  structured.addPass(createExpandAffine());
  structured.addPass(createDeferRecovery());
  structured.addPass(createSplitVersions());
  structured.addPass(createPlaceConstants());
  structured.addPass(createUnrollLoops());
  structured.addPass(createSimplifyIndices());
  structured.addPass(createPromoteRegisters());
  structured.addPass(createPlaceTextures());
  structured.addPass(createFlattenAccesses());
  module.addPass(createLowerComplex());

  OpPassManager &flat = module.nest<func::FuncOp>();
  flat.addPass(createReuseReads());
  flat.addPass(createOptimizeFloats());
  flat.addPass(createAdvanceReads());
  flat.addPass(createMergeAccesses());
  flat.addPass(createHoistInvariants());
  flat.addPass(createNarrowIndices());
  flat.addPass(createReduceDivisions());
  flat.addPass(createOverlapReads());
  flat.addPass(createSelectVersion());
  module.addPass(createOutlineKernels());

  OpPassManager &kernels = module.nest<gpu::GPUModuleOp>();
  kernels.addPass(createLowerCombine());
  kernels.addPass(createStartCopies());
  kernels.addPass(createCheckLimits());
}
