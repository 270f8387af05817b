// Runs a recipe or a stored script, and lowers the module that it leaves.

#include "JudgeNest.h"
#include "gpuopt/Driver/Build.h"
#include "gpuopt/Driver/Passes.h"
#include "gpuopt/Driver/RunPasses.h"
#include "gpuopt/Driver/UntrustedIR.h"
#include "gpuopt/Driver/Upgrade.h"
#include "gpuopt/Emit/Passes.h"
#include "gpuopt/Frontend/Import.h"
#include "gpuopt/Limits/Watch.h"
#include "gpuopt/Support/Walks.h"
#include "gpuopt/Target/Passes.h"
#include "mlir/Dialect/Transform/Transforms/Passes.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SHA256.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace gpuopt;
namespace fs = llvm::sys::fs;

/// Folders, a byte-order mark and CRLF do not count, so the digest is the same in every checkout.
static std::string digest(ArrayRef<std::string> paths, ArrayRef<std::string> except) {
  llvm::SHA256 hash;
  llvm::StringSet<> seen;
  for (const std::string &path : paths) {
    auto isSame = [&](const std::string &other) { return fs::equivalent(path, other); };
    if (!fs::is_regular_file(path) || llvm::any_of(except, isSame) || !seen.insert(path).second)
      continue;
    auto file = llvm::MemoryBuffer::getFile(path);
    StringRef bytes = file ? (*file)->getBuffer() : "";
    bytes.consume_front("\xEF\xBB\xBF");
    std::string text = llvm::join(llvm::split(bytes, "\r\n"), "\n");
    hash.update((llvm::sys::path::filename(path) + "/" + Twine(text.size()) + "/").str());
    hash.update(text);
  }
  return seen.empty() ? "none" : llvm::toHex(ArrayRef(hash.final()).take_front(8), true);
}

OwningOpRef<ModuleOp> gpuopt::importAndJudge(MLIRContext *context, ImportOptions options,
                                             Location requestedAt) {
  options.judge = judgeNest;
  return importC(context, options, requestedAt);
}

FailureOr<RecipeResult> gpuopt::schedule(MLIRContext *context, RecipeOptions options,
                                         ArrayRef<std::string> clangFlags) {
  std::vector<std::string> flagFiles, headers, mainFiles = {options.path};
  auto readC = [&](StringRef path, StringRef function, bool *unrolledSwaps, Location requestedAt) {
    mainFiles.push_back(path.str());
    return importAndJudge(context,
                          {path.str(), function.str(), clangFlags.vec(), options.compileCommands,
                           &flagFiles, &headers, options.keepsFile, nullptr, options.otherFiles,
                           unrolledSwaps},
                          requestedAt);
  };
  if (!options.importC)
    options.importC = readC;
  options.plan = [](ModuleOp module) {
    return runPasses(module, [](PassManager &passes) { buildPlanPipeline(passes); });
  };
  options.generate = [](ModuleOp module) { return runPasses(module, buildCodeGenPipeline); };
  options.makeKernels = [](ModuleOp module, Attribute target) {
    return runPasses(module, [&](PassManager &passes) {
      buildKernelIRPipeline(passes, cast<TargetAttr>(target));
    });
  };
  FailureOr<RecipeResult> result = runRecipe(context, options);
  if (failed(result))
    return failure();
  llvm::append_range(result->files, headers);
  result->loaded = digest(result->files, mainFiles);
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
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, context);
  return module && succeeded(upgrade(*module)) ? std::move(module) : nullptr;
}

LogicalResult gpuopt::applyScript(ModuleOp module) {
  if (!containsOp<transform::NamedSequenceOp>(module))
    return checkClangFlags(module);
  Watch watch(module.getLoc(), "the transform script");
  PassManager passes(module.getContext());
  passes.addPass(transform::createInterpreterPass());
  passes.addPass(createEraseScript());
  // A script can set attributes, so the flags are checked after it.
  return failed(passes.run(module)) ? failure() : checkClangFlags(module);
}

namespace {
struct KernelObserver : PassInstrumentation {
  explicit KernelObserver(std::vector<KernelOutline> &outlines) : outlines(outlines) {}

  void runAfterPass(Pass *pass, Operation *module) override {
    if (pass->getTypeID() == formsKernels)
      outlines = outlineKernels(cast<ModuleOp>(module));
  }

  std::vector<KernelOutline> &outlines;
  TypeID formsKernels = createFormKernels()->getTypeID();
};
} // namespace

LogicalResult gpuopt::lower(ModuleOp module, ArrayRef<TargetAttr> targets,
                            std::vector<KernelOutline> *outlines) {
  Watch watch(module.getLoc(), "generating the kernels");
  return runPasses(module, [&](PassManager &passes) {
    if (outlines)
      passes.addInstrumentation(std::make_unique<KernelObserver>(*outlines));
    auto kernels = module.getOps<gpu::GPUModuleOp>();
    if (kernels.empty())
      buildLowerPipeline(passes, targets);
    else if (!(*kernels.begin()).getOps<gpu::GPUFuncOp>().empty())
      buildTargetPipeline(passes);
  });
}
