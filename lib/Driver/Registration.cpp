#include "gpuopt/Driver/Registration.h"

#include "gpuopt/C/Signature.h"
#include "gpuopt/Driver/Passes.h"
#include "gpuopt/Emit/Passes.h"
#include "gpuopt/Kernel/Passes.h"
#include "gpuopt/Raise/Passes.h"
#include "gpuopt/Target/Passes.h"
#include "gpuopt/TransformOps/Extension.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"

using namespace mlir;

void gpuopt::registerDialects(DialectRegistry &registry) {
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerAllToLLVMIRTranslations(registry);
  registry.insert<c::CDialect, GPUOptDialect>();
  registerTransformOps(registry);
}

void gpuopt::registerPasses() {
  registerAllPasses();
  registerRaisePasses();
  registerPlanPasses();
  registerEmitPasses();
  registerKernelPasses();
  registerTargetPasses();
  registerDriverPasses();
  registerTargetedPipelines();

  PassPipelineRegistration<>("gpuopt-raise", "Turn functions into nests", buildRaisePipeline);
  PassPipelineRegistration<>("gpuopt-target", "Lower kernel IR to the LLVM dialect of its target",
                             buildTargetPipeline);
}
