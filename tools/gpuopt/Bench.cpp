#include "TrialOptions.h"

using namespace gpuopt;
namespace cl = llvm::cl;

static int bench(mlir::MLIRContext &context);

static Command
    command("bench", "Check the kernels on a GPU, then time them", bench,
            {{"Time a recipe on this machine's GPU",
              "gpuopt bench sgemm.lua --target sm_90 --arg m=4096 --arg n=4096 --arg k=4096"},
             {"Compile here, and run pack/run on a machine with a GPU",
              "gpuopt bench sgemm.lua --target gfx942 --pack pack"}});
static TrialOptions trialOptions(command, /*defaultTimeout=*/60);
static cl::opt<std::string> jsonPath("json", cl::value_desc("file"),
                                     cl::desc("Write the results here too"), cl::sub(command),
                                     cl::cat(optionCategory()));
static ReferenceTimeout referenceTimeout(command);

static int bench(mlir::MLIRContext &context) {
  if (trialOptions.onlyPacks() && !jsonPath.empty())
    return usageError("with --pack, give --json to the pack's `run`");
  PackOptions options;
  options.timed = true;
  if (int status = referenceTimeout.complete(options))
    return status;
  llvm::SmallVector<llvm::StringRef> arguments;
  if (!jsonPath.empty())
    arguments = {"--json", jsonPath};
  return trialOptions.run(context, options, "sm_90", arguments);
}
