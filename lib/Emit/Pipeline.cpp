#include "gpuopt/Emit/Passes.h"

#include "EmitSteps.h"
#include "gpuopt/Plan/NestPass.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace gpuopt {

#define GEN_PASS_DEF_SPECIALIZE
#define GEN_PASS_DEF_GENERATELOOPS
#include "gpuopt/Emit/Passes.h.inc"

namespace {

struct Specialize : NestPass<impl::SpecializeBase<Specialize>, specialize> {};
struct GenerateLoops : NestPass<impl::GenerateLoopsBase<GenerateLoops>, generateLoops> {};

} // namespace

void buildCodeGenPipeline(OpPassManager &module) {
  buildPlanPipeline(module);
  module.addPass(createSpecialize());
  module.addPass(createGenerateLoops());
  module.addPass(createHoistShortcuts());
}

} // namespace gpuopt
