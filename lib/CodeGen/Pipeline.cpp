#include "gpuopt/CodeGen/Passes.h"

#include "Steps.h"
#include "gpuopt/Analysis/Legality.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace gpuopt {

#define GEN_PASS_DEF_CHECKLEGALITY
#define GEN_PASS_DEF_NORMALIZELOOPS
#define GEN_PASS_DEF_FORMKERNELS
#define GEN_PASS_DEF_LOWERREDUCTIONS
#define GEN_PASS_DEF_STAGEWINDOWS
#define GEN_PASS_DEF_MATERIALIZESTAGES
#define GEN_PASS_DEF_PIPELINECOPIES
#define GEN_PASS_DEF_CONTRACTTEMPORARIES
#define GEN_PASS_DEF_PADTILES
#define GEN_PASS_DEF_PLACEBARRIERS
#define GEN_PASS_DEF_ARRANGEBUFFERS
#define GEN_PASS_DEF_SPECIALIZE
#define GEN_PASS_DEF_GENERATELOOPS
#include "gpuopt/CodeGen/Passes.h.inc"

/// Runs `step` on each nest in `module`.
static LogicalResult runOnNests(ModuleOp module, function_ref<LogicalResult(NestOp)> step) {
  SmallVector<NestOp> nests;
  module.walk([&](NestOp nest) { nests.push_back(nest); });
  return success(llvm::all_of(nests, [&](NestOp nest) {
    return succeeded(poly::guarded(nest.getLoc(), [&] { return step(nest); }));
  }));
}

namespace {

template <typename Base, auto Step>
struct NestPass : Base {
  void runOnOperation() override {
    if (failed(runOnNests(this->getOperation(), Step)))
      this->signalPassFailure();
  }
};

struct CheckLegality : NestPass<impl::CheckLegalityBase<CheckLegality>, checkLegality> {};
struct NormalizeLoops : NestPass<impl::NormalizeLoopsBase<NormalizeLoops>, normalizeLoops> {};
struct FormKernels : NestPass<impl::FormKernelsBase<FormKernels>, formKernels> {};
struct LowerReductions : NestPass<impl::LowerReductionsBase<LowerReductions>, lowerReductions> {};
struct StageWindows : NestPass<impl::StageWindowsBase<StageWindows>, stageWindows> {};
struct MaterializeStages
    : NestPass<impl::MaterializeStagesBase<MaterializeStages>, materializeStages> {};
struct PipelineCopies : NestPass<impl::PipelineCopiesBase<PipelineCopies>, pipelineCopies> {};
struct ContractTemporaries
    : NestPass<impl::ContractTemporariesBase<ContractTemporaries>, contractTemporaries> {};
struct PadTiles : NestPass<impl::PadTilesBase<PadTiles>, padTiles> {};
struct PlaceBarriers : NestPass<impl::PlaceBarriersBase<PlaceBarriers>, placeBarriers> {};
struct ArrangeBuffers : NestPass<impl::ArrangeBuffersBase<ArrangeBuffers>, arrangeBuffers> {};
struct Specialize : NestPass<impl::SpecializeBase<Specialize>, specialize> {};
struct GenerateLoops : NestPass<impl::GenerateLoopsBase<GenerateLoops>, generateLoops> {};

} // namespace

void buildPlanPipeline(OpPassManager &module) {
  module.addPass(createCheckLegality());
  module.addPass(createNormalizeLoops());
  module.addPass(createFormKernels());
  module.addPass(createLowerReductions());
  module.addPass(createStageWindows());
  module.addPass(createMaterializeStages());
  module.addPass(createPipelineCopies());
  module.addPass(createContractTemporaries());
  module.addPass(createPadTiles());
  module.addPass(createPlaceBarriers());
  module.addPass(createArrangeBuffers());
}

void buildCodeGenPipeline(OpPassManager &module) {
  buildPlanPipeline(module);
  module.addPass(createSpecialize());
  module.addPass(createGenerateLoops());
  module.addPass(createHoistShortcuts());
}

} // namespace gpuopt
