#include "Command.h"

using namespace mlir;
using namespace gpuopt;
namespace cl = llvm::cl;

static int build(MLIRContext &context);

static Command command("build", "Compile a recipe to a header and libraries", build);
static CompileOptions compileOptions(command);
static cl::opt<std::string> folder("o", cl::init("out"), cl::value_desc("dir"),
                                   cl::desc("Where to write them (default: out)"), cl::sub(command),
                                   cl::cat(optionCategory()));
static cl::opt<bool> lineInfo("line-info", cl::desc("Record source lines in the device code"),
                              cl::sub(command), cl::cat(optionCategory()));

static int build(MLIRContext &context) {
  if (folder.empty())
    return usageError("-o needs the name of a folder");
  FailureOr<SmallVector<TargetAttr>> targets = compileOptions.targets(context);
  if (failed(targets))
    return exitUsage;
  FailureOr<RecipeResult> recipe = compileOptions.schedule(context);
  LibraryOptions options;
  options.emit.lineInfo = lineInfo;
  if (failed(recipe) || failed(lower(*recipe->scheduled, *targets)) ||
      failed(writeLibrary(*recipe->scheduled, folder, options)))
    return exitRefused;
  return exitDone;
}
