#include "../Help/Manual.h"
#include "Command.h"
#include "gpuopt/Driver/Diagnostics.h"
#include "gpuopt/Driver/Registration.h"
#include "gpuopt/Limits/Watch.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"

using namespace mlir;
using namespace gpuopt;
namespace cl = llvm::cl;

constexpr StringLiteral summary = "turn a C loop nest and a Lua recipe into GPU kernels";

constexpr Example examples[] = {
    {"See which toolkits, targets and GPUs this machine has", "gpuopt doctor"},
    {"Get a first recipe for a function", "gpuopt auto sgemm.c --function sgemm -o sgemm.lua"},
    {"Test it against the C, with no GPU", "gpuopt check sgemm.lua"},
    {"Compile it to a header and libraries", "gpuopt build sgemm.lua --target sm_90 -o out"}};

static void printUsage(llvm::raw_ostream &os) {
  os << "gpuopt: " << summary
     << "\n\n"
        "USAGE: gpuopt COMMAND RECIPE.lua [options]\n"
        "       gpuopt COMMAND FILE.c --function F [options]\n"
        "       gpuopt RECIPE.lua [options]            short for `build`\n"
        "       gpuopt COMMAND --help\n"
        "       gpuopt --version\n"
        "       gpuopt --generate=man|bash|zsh|fish    the man page, or shell completion\n"
        "\nCOMMANDS:\n";
  for (const Command *command : Command::all())
    os << "  " << llvm::left_justify(command->getName(), 9) << command->getDescription() << '\n';
  os << formatExamples(examples);
}

static Manual writeManual() {
  Manual manual{
      {"gpuopt", summary, "RECIPE.lua", listFlags(cl::SubCommand::getTopLevel()), examples}, {}};
  for (Command *command : Command::all())
    manual.commands.push_back(
        {command->getName(), command->getDescription(),
         command->PositionalOpts.empty() ? "" : command->PositionalOpts.front()->HelpStr,
         listFlags(*command), command->examples});
  return manual;
}

static Command *findCommand(StringRef name) {
  auto found = llvm::find_if(Command::all(), [&](Command *c) { return c->getName() == name; });
  return found == Command::all().end() ? nullptr : *found;
}

static bool parse(ArrayRef<const char *> arguments) {
  return cl::ParseCommandLineOptions(static_cast<int>(arguments.size()), arguments.data(), "",
                                     &llvm::errs());
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  llvm::setBugReportMsg("gpuopt has crashed. Please report this with the recipe and its C.\n");
  llvm::sort(Command::all(), [](Command *a, Command *b) { return a->getName() < b->getName(); });
  registerManual(writeManual);
  if (argc < 2) {
    printUsage(llvm::errs());
    return exitUsage;
  }
  SmallVector<const char *> arguments(argv, argv + argc);
  arguments[0] = "gpuopt";
  StringRef first = argv[1];
  if (llvm::is_contained({"--help", "-help", "-h", "help"}, first)) {
    if (argc == 2) {
      printUsage(llvm::outs());
      return exitDone;
    }
    first = argv[2];
    arguments = {"gpuopt", argv[2], "--help"};
  }
  // These two print and exit while they are parsed.
  if (first == "--version" || first == "-version" || first.split('=').first == "--generate")
    return parse(arguments) ? exitDone : exitUsage;

  if (!findCommand(first)) {
    if (!first.starts_with("-") && !first.contains('.') && !llvm::sys::fs::is_regular_file(first))
      return usageError("there is no command '" + first + "'; `gpuopt --help` lists them");
    arguments.insert(arguments.begin() + 1, "build");
  }
  Command *command = findCommand(arguments[1]);
  std::string examplesText = formatExamples(command->examples);
  cl::extrahelp help(examplesText);
  if (!parse(arguments))
    return exitUsage;
  for (const cl::Option *input : command->PositionalOpts)
    if (!input->getNumOccurrences())
      return usageError(command->getName() + " needs its input, " + input->HelpStr + "; `gpuopt " +
                        command->getName() + " --help` has examples");

  Watch::catchCrashes();
  DialectRegistry registry;
  registerDialects(registry);
  attachLog(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  DiagnosticPrinter printer(&context);
  return command->run(context);
}
