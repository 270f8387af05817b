#include "gpuopt/CodeGen/Passes.h"
#include "gpuopt/Driver/Build.h"
#include "gpuopt/Driver/Passes.h"
#include "gpuopt/Frontend/Import.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace gpuopt;

FailureOr<RecipeResult> gpuopt::schedule(MLIRContext *context, RecipeOptions options,
                                         ArrayRef<std::string> clangFlags) {
  options.importC = [&](StringRef path, StringRef function, Location requestedAt) {
    return importC(context, {path.str(), function.str(), clangFlags.vec()}, requestedAt);
  };
  options.plan = [&](ModuleOp module) {
    PassManager passes(context);
    buildPlanPipeline(passes);
    return passes.run(module);
  };
  return runRecipe(context, options);
}

LogicalResult gpuopt::lower(ModuleOp module, ArrayRef<TargetAttr> targets) {
  PassManager passes(module.getContext());
  buildLowerPipeline(passes, targets);
  return passes.run(module);
}
