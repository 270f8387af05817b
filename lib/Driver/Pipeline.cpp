#include "gpuopt/Driver/Passes.h"
#include "gpuopt/Emit/Passes.h"
#include "gpuopt/Kernel/Passes.h"
#include "gpuopt/Target/Passes.h"
#include "gpuopt/Target/Target.h"
#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace gpuopt;

namespace gpuopt {
#define GEN_PASS_DEF_ERASESCRIPT
#include "gpuopt/Driver/Passes.h.inc"
} // namespace gpuopt

namespace {

struct EraseScriptPass : gpuopt::impl::EraseScriptBase<EraseScriptPass> {
  void runOnOperation() override {
    getOperation().walk([&](Operation *op) {
      if (isa<transform::NamedSequenceOp>(op))
        return op->erase();
      auto module = dyn_cast<ModuleOp>(op);
      if (module && module->removeAttr(transform::TransformDialect::kWithNamedSequenceAttrName) &&
          module != getOperation() && module.getBody()->empty())
        module.erase();
    });
  }
};

using TargetedBuilder = void (*)(OpPassManager &, ArrayRef<TargetAttr>);

struct TargetOptions : PassPipelineOptions<TargetOptions> {
  ListOption<std::string> targets{*this, "target",
                                  llvm::cl::desc("sim (the default), sm_90, gfx942, ...")};
};

/// Targets are attributes, and a pipeline is parsed before there is a context to make them in. So
/// this pass stands for the pipeline, and builds it when it runs.
class TargetedPipeline : public PassWrapper<TargetedPipeline, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TargetedPipeline)

  TargetedPipeline(TargetedBuilder build, ArrayRef<std::string> names)
      : build(build), names(names) {
    if (names.empty())
      this->names.emplace_back("sim");
  }

  StringRef getName() const override { return "TargetedPipeline"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    MLIRContext context(MLIRContext::Threading::DISABLED);
    OpPassManager pipeline(ModuleOp::getOperationName());
    if (llvm::Error error = populate(pipeline, &context))
      return llvm::consumeError(std::move(error));
    registry.insert<GPUOptDialect>();
    pipeline.getDependentDialects(registry);
  }

  void runOnOperation() override {
    OpPassManager pipeline(ModuleOp::getOperationName());
    if (llvm::Error error = populate(pipeline, &getContext())) {
      emitError(UnknownLoc::get(&getContext()), llvm::toString(std::move(error)));
      return signalPassFailure();
    }
    if (failed(runPipeline(pipeline, getOperation())))
      signalPassFailure();
  }

private:
  llvm::Error populate(OpPassManager &pipeline, MLIRContext *context) const {
    llvm::SetVector<TargetAttr> targets;
    for (const std::string &name : names) {
      llvm::Expected<TargetAttr> target = parseTarget(context, name);
      if (!target)
        return target.takeError();
      targets.insert(*target);
    }
    build(pipeline, targets.getArrayRef());
    return llvm::Error::success();
  }

  TargetedBuilder build;
  SmallVector<std::string> names;
};

} // namespace

void gpuopt::buildLowerPipeline(OpPassManager &module, ArrayRef<TargetAttr> targets) {
  module.addPass(createEraseScript());
  module.addPass(createRemarkSequential());
  buildCodeGenPipeline(module);
  buildKernelPipeline(module, targets);
  buildTargetPipeline(module);
}

static void registerTargeted(StringRef name, StringRef description, TargetedBuilder build) {
  PassPipelineRegistration<TargetOptions>(
      name, description, [build](OpPassManager &module, const TargetOptions &options) {
        module.addPass(std::make_unique<TargetedPipeline>(build, options.targets));
      });
}

void gpuopt::registerTargetedPipelines() {
  registerTargeted("gpuopt-kernel", "Turn launches into optimised kernel IR for each target",
                   buildKernelPipeline);
  registerTargeted("gpuopt-lower", "Turn scheduled nests into kernels in the LLVM dialect",
                   buildLowerPipeline);
}
