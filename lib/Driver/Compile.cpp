#include "gpuopt/CodeGen/Passes.h"
#include "gpuopt/Driver/Build.h"
#include "gpuopt/Driver/Passes.h"
#include "gpuopt/Driver/UntrustedIR.h"
#include "gpuopt/Frontend/Import.h"
#include "gpuopt/Limits/Watch.h"
#include "gpuopt/Target/Passes.h"
#include "mlir/Dialect/Transform/Transforms/Passes.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace gpuopt;

FailureOr<RecipeResult> gpuopt::schedule(MLIRContext *context, RecipeOptions options,
                                         ArrayRef<std::string> clangFlags) {
  std::vector<std::string> flagFiles;
  options.importC = [&](StringRef path, StringRef function, Location requestedAt) {
    return importC(
        context,
        {path.str(), function.str(), clangFlags.vec(), options.compileCommands, &flagFiles},
        requestedAt);
  };
  options.plan = [&](ModuleOp module) {
    PassManager passes(context);
    buildPlanPipeline(passes);
    return passes.run(module);
  };
  options.generate = [&](ModuleOp module) {
    PassManager passes(context);
    buildCodeGenPipeline(passes);
    return passes.run(module);
  };
  FailureOr<RecipeResult> result = runRecipe(context, options);
  if (succeeded(result))
    llvm::append_range(result->files, flagFiles);
  return result;
}

OwningOpRef<ModuleOp> gpuopt::readModule(MLIRContext *context, StringRef path) {
  Watch watch({path}, "reading the IR");
  std::unique_ptr<llvm::MemoryBuffer> file = openIR(context, path);
  if (!file)
    return nullptr;
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(file), llvm::SMLoc());
  return parseSourceFile<ModuleOp>(sources, context);
}

LogicalResult gpuopt::applyScript(ModuleOp module) {
  if (!module.walk([](transform::NamedSequenceOp) { return WalkResult::interrupt(); })
           .wasInterrupted())
    return checkClangFlags(module);
  Watch watch(module.getLoc(), "the transform script");
  PassManager passes(module.getContext());
  passes.addPass(transform::createInterpreterPass());
  passes.addPass(createEraseScript());
  // A script can set attributes, so the flags are checked after it.
  return failed(passes.run(module)) ? failure() : checkClangFlags(module);
}

LogicalResult gpuopt::lower(ModuleOp module, ArrayRef<TargetAttr> targets) {
  Watch watch(module.getLoc(), "generating the kernels");
  PassManager passes(module.getContext());
  auto kernels = module.getOps<gpu::GPUModuleOp>();
  if (kernels.empty())
    buildLowerPipeline(passes, targets);
  else if (!(*kernels.begin()).getOps<gpu::GPUFuncOp>().empty())
    buildTargetPipeline(passes);
  return passes.run(module);
}
