#include "Command.h"

using namespace mlir;
using namespace gpuopt;
namespace cl = llvm::cl;

std::vector<Command *> &Command::all() {
  static std::vector<Command *> commands;
  return commands;
}

CompileOptions::CompileOptions(Command &command)
    : recipe(cl::Positional, cl::Required, cl::desc("RECIPE.lua"), cl::sub(command),
             cl::cat(optionCategory())),
      targetNames("target", cl::CommaSeparated, cl::value_desc("chip"),
                  cl::desc("sim, sm_75 and later, gfx90a, gfx942, gfx1100, ..."), cl::sub(command),
                  cl::cat(optionCategory())),
      inputOptions(command) {}

FailureOr<SmallVector<TargetAttr>> CompileOptions::targets(MLIRContext &context,
                                                           StringRef fallback) const {
  SmallVector<StringRef> names(targetNames.begin(), targetNames.end());
  if (names.empty())
    names.push_back(fallback);
  SmallVector<TargetAttr> targets;
  for (StringRef name : names) {
    llvm::Expected<TargetAttr> target = parseTarget(&context, name);
    if (!target) {
      usageError(llvm::toString(target.takeError()));
      return failure();
    }
    if (!llvm::is_contained(targets, *target))
      targets.push_back(*target);
  }
  return targets;
}

FailureOr<RecipeResult> CompileOptions::readScheduled(MLIRContext &context) const {
  if (!inputOptions.clangFlags().empty() || !inputOptions.recipe(recipe).settings.empty())
    return emitError(UnknownLoc::get(&context), "-I, -D and --set do not apply to MLIR");
  RecipeResult result;
  result.script = readModule(&context, recipe);
  if (!result.script)
    return failure();
  if (!targetNames.empty() && !result.script->getOps<gpu::GPUModuleOp>().empty())
    return emitError(result.script->getLoc(),
                     "the kernels of this module already have their targets; leave out --target");
  result.scheduled = result.script->clone();
  if (failed(applyScript(*result.scheduled)))
    return failure();
  return result;
}

FailureOr<RecipeResult> CompileOptions::schedule(MLIRContext &context,
                                                 llvm::raw_ostream *output) const {
  if (path().ends_with(".mlir"))
    return readScheduled(context);
  RecipeOptions options = inputOptions.recipe(recipe);
  options.output = output;
  return gpuopt::schedule(&context, std::move(options), inputOptions.clangFlags());
}
