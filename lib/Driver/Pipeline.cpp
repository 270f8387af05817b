// The pipelines that depend on the targets. Each plan is lowered on its own copy of the module.

#include "JoinPlans.h"
#include "gpuopt/Chips/PlanTraits.h"
#include "gpuopt/Dialect/NestOps.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Driver/Passes.h"
#include "gpuopt/Emit/Passes.h"
#include "gpuopt/Kernel/Passes.h"
#include "gpuopt/Support/Walks.h"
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

using PipelineBuilder = void (*)(OpPassManager &);

/// What a pipeline leaves. Only kernel IR can hold several plans, and that of a library must also
/// serve later chips.
enum class Leaves : uint8_t { onePlan, kernels, library };

std::string moduleName(size_t position) {
  return position == 0 ? "kernels" : "kernels_" + std::to_string(position);
}

SmallVector<StatementOp> productsIn(ModuleOp module) {
  SmallVector<StatementOp> products;
  module.walk([&](StatementOp statement) {
    if (statement->hasAttr(attr::tensorize))
      products.push_back(statement);
  });
  return products;
}

/// Hopper's asynchronous products are in `sm_90a`, whose code runs on no later chip. So where they
/// may serve, `sm_90` stands for both, and the runtime takes the one that fits.
SmallVector<std::string> withAsynchronous(SmallVector<std::string> names, ModuleOp module,
                                          bool keepsPortable) {
  auto *hopper = llvm::find(names, "sm_90");
  auto mayGain = [](StatementOp statement) {
    Type type = (*statement.getOps<StoreOp>().begin()).getValue().getType();
    return (type.isF32() || type.isInteger()) &&
           statement->getAttrOfType<TensorizeAttr>(attr::tensorize).getPrecision() !=
               Precision::tf32x3;
  };
  if (hopper == names.end() || llvm::none_of(productsIn(module), mayGain))
    return names;
  if (keepsPortable)
    names.insert(hopper, "sm_90a");
  else
    *hopper = "sm_90a";
  return names;
}

/// Runs a pipeline once for each group of targets that are planned alike, each time on a module
/// that has just those targets, and joins the results.
class ForTargets : public PassWrapper<ForTargets, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ForTargets)

  /// Without `names`, the module's own targets count, or else `sim`.
  ForTargets(PipelineBuilder build, Leaves leaves, ArrayRef<std::string> names)
      : build(build), leaves(leaves), names(names) {}

  StringRef getName() const override { return "ForTargets"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<GPUOptDialect, gpu::GPUDialect, scf::SCFDialect>();
    pipeline().getDependentDialects(registry);
  }

  void runOnOperation() override {
    if (failed(run(getOperation())))
      signalPassFailure();
  }

private:
  OpPassManager pipeline() const {
    OpPassManager passes(ModuleOp::getOperationName());
    build(passes);
    return passes;
  }

  LogicalResult run(ModuleOp module) {
    auto present = module.getOps<gpu::GPUModuleOp>();
    auto isFilled = [](gpu::GPUModuleOp kernels) { return !kernels.getBody()->empty(); };
    if (names.empty() ? llvm::any_of(present, isFilled) : !present.empty())
      return emitError(module.getLoc(), "the module already has its kernels");
    SmallVector<TargetAttr> targets;
    for (const std::string &name :
         names.empty() && present.empty()
             ? SmallVector<std::string>{"sim"}
             : withAsynchronous(names, module, leaves == Leaves::library)) {
      llvm::Expected<TargetAttr> target = parseTarget(&getContext(), name);
      if (!target)
        return emitError(UnknownLoc::get(&getContext()), llvm::toString(target.takeError()));
      if (!llvm::is_contained(targets, *target))
        targets.push_back(*target);
    }

    SmallVector<OwningOpRef<ModuleOp>> others = addTargets(module, targets);
    if (!others.empty() && leaves == Leaves::onePlan)
      return emitError(module.getLoc(),
                       "these targets are planned differently; give one at a time");
    OpPassManager passes = pipeline();
    if (failed(runPipeline(passes, module)))
      return failure();
    for (OwningOpRef<ModuleOp> &other : others) {
      // A pass may run others only on what lies under its own op.
      module.push_back(*other);
      LogicalResult result = runPipeline(passes, *other);
      other.get()->remove();
      if (failed(result))
        return failure();
    }
    if (others.empty())
      return success();
    if (failed(joinPlans(module, others)))
      return failure();
    for (size_t position : llvm::seq(targets.size()))
      module.lookupSymbol(moduleName(position))
          ->moveBefore(module.getBody(), module.getBody()->end());
    return success();
  }

  /// Gives `module` the targets of the first plan, and returns a copy for each further plan.
  static SmallVector<OwningOpRef<ModuleOp>> addTargets(ModuleOp module,
                                                       ArrayRef<TargetAttr> targets) {
    SmallVector<PlanTraits> plans;
    SmallVector<OwningOpRef<ModuleOp>> others;
    bool hasProducts = !productsIn(module).empty();
    bool wantsTextures =
        anyOpOf(module, [](ArrayOp array) { return array.getPlacement() == Placement::texture; });
    auto traitsOf = [&](TargetAttr target) {
      PlanTraits traits = PlanTraits::of(target, hasProducts);
      traits.textures &= wantsTextures;
      return traits;
    };
    for (PlanTraits traits : llvm::map_range(targets, traitsOf)) {
      if (llvm::is_contained(plans, traits))
        continue;
      if (!plans.empty())
        others.emplace_back(module.clone());
      plans.push_back(traits);
    }
    for (auto [position, target] : llvm::enumerate(targets)) {
      int64_t plan = llvm::find(plans, traitsOf(target)) - plans.begin();
      ModuleOp owner = plan == 0 ? module : *others[plan - 1];
      auto builder = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), owner.getBody());
      auto kernels = gpu::GPUModuleOp::create(builder, moduleName(position));
      kernels->setAttr(attr::target, target);
      if (plan != 0)
        kernels->setAttr(attr::plan, builder.getI64IntegerAttr(plan));
    }
    return others;
  }

  PipelineBuilder build;
  Leaves leaves;
  /// A pipeline is parsed before there is a context to make attributes in.
  SmallVector<std::string> names;
};

struct TargetOptions : PassPipelineOptions<TargetOptions> {
  ListOption<std::string> targets{*this, "target",
                                  llvm::cl::desc("sim (the default), sm_90, gfx942, ...")};
};

SmallVector<std::string> namesOf(ArrayRef<TargetAttr> targets) {
  return llvm::map_to_vector(targets, [](TargetAttr target) { return target.getName().str(); });
}

void addKernelPasses(OpPassManager &module, ArrayRef<std::string> targets, Leaves leaves) {
  module.addPass(createRemarkSequential());
  PipelineBuilder build = [](OpPassManager &plan) {
    buildCodeGenPipeline(plan);
    buildKernelPipeline(plan);
  };
  module.addPass(std::make_unique<ForTargets>(build, leaves, targets));
}

void addLowerPasses(OpPassManager &module, ArrayRef<std::string> targets) {
  module.addPass(createEraseScript());
  addKernelPasses(module, targets, Leaves::library);
  buildTargetPipeline(module);
}

void registerForTargets(StringRef name, StringRef description, PipelineBuilder build,
                        Leaves leaves) {
  PassPipelineRegistration<TargetOptions>(
      name, description, [=](OpPassManager &module, const TargetOptions &options) {
        if (options.targets.empty() && leaves == Leaves::onePlan)
          build(module);
        else
          module.addPass(std::make_unique<ForTargets>(build, leaves, options.targets));
      });
}

} // namespace

void gpuopt::buildPlanPipeline(OpPassManager &module, TargetAttr target) {
  PipelineBuilder build = buildPlanPipeline;
  module.addPass(std::make_unique<ForTargets>(build, Leaves::onePlan, namesOf(target)));
}

void gpuopt::buildKernelIRPipeline(OpPassManager &module, ArrayRef<TargetAttr> targets) {
  addKernelPasses(module, namesOf(targets), Leaves::kernels);
}

void gpuopt::buildLowerPipeline(OpPassManager &module, ArrayRef<TargetAttr> targets) {
  addLowerPasses(module, namesOf(targets));
}

void gpuopt::registerTargetedPipelines() {
  registerForTargets("gpuopt-plan", "Give nests their kernels, copies and barriers",
                     buildPlanPipeline, Leaves::onePlan);
  registerForTargets("gpuopt-codegen", "Turn nests into host loops and launches",
                     buildCodeGenPipeline, Leaves::onePlan);
  registerForTargets("gpuopt-kernel", "Turn launches into optimised kernel IR for each target",
                     buildKernelPipeline, Leaves::kernels);
  PassPipelineRegistration<TargetOptions>("gpuopt-lower",
                                          "Turn scheduled nests into kernels in the LLVM dialect",
                                          [](OpPassManager &module, const TargetOptions &options) {
                                            addLowerPasses(module, options.targets);
                                          });
}
