#include "PassDriver.h"

#include "InputOptions.h"
#include "gpuopt/Driver/Diagnostics.h"
#include "gpuopt/Driver/UntrustedIR.h"
#include "gpuopt/Driver/Upgrade.h"
#include "gpuopt/Limits/Watch.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;
using namespace gpuopt;
namespace cl = llvm::cl;

static cl::opt<std::string> input(cl::Positional, cl::init("-"), cl::desc("FILE"));
static cl::opt<std::string> output("o", cl::init("-"), cl::value_desc("file"),
                                   cl::desc("Where to write the result"));
static LimitOptions limitOptions(cl::SubCommand::getTopLevel(), optionCategory(),
                                 /*runsRecipes=*/false);
static LogOption logOption(cl::SubCommand::getTopLevel());

/// The module, and whatever the options of passes name, such as libraries of transform scripts.
static std::vector<std::string> inputsOf(ArrayRef<char *> arguments) {
  SmallVector<StringRef> words = {input};
  for (StringRef argument : arguments)
    if (argument.starts_with("-") && !argument.ltrim('-').starts_with("o="))
      llvm::SplitString(argument.split('=').second, words, "=, {}()");
  return {words.begin(), words.end()};
}

int gpuopt::runPassDriver(int argc, char **argv, DialectRegistry &registry) {
  llvm::InitLLVM init(argc, argv);
  Watch::catchCrashes();
  std::string overview = registerCLIOptions("gpuopt pass driver\n", registry);
  if (!cl::ParseCommandLineOptions(argc, argv, overview, &llvm::errs()))
    return exitUsage;
  disarmPasses(ArrayRef(argv, argc));
  attachLog(registry);

  MLIRContext context(MLIRContext::Threading::DISABLED);
  DiagnosticPrinter printer(&context);
  Watch watch({input == "-" ? "<stdin>" : input.c_str()}, "running the passes");
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  auto buffer = config.shouldShowDialects() || config.shouldListPasses()
                    ? llvm::MemoryBuffer::getMemBuffer("")
                    : openIR(&context, input);
  if (!buffer)
    return exitRefused;
  if (mayNeedUpgrade(buffer->getBuffer()))
    config.setPassPipelineSetupFn([asked = config](PassManager &passes) {
      LogicalResult result = asked.setupPassPipeline(passes);
      prependUpgrade(passes);
      return result;
    });
  std::string result;
  llvm::raw_string_ostream os(result);
  bool isDone = succeeded(MlirOptMain(os, std::move(buffer), registry, config));
  // The parts of a split file that did pass are still worth seeing.
  if (!isDone && output != "-")
    return exitRefused;
  int status = writeOutput(FileKind::intermediate, output, std::move(result),
                           inputsOf(ArrayRef(argv, argc)));
  return isDone ? status : exitRefused;
}
