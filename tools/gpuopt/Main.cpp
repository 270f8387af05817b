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

static void printUsage(llvm::raw_ostream &os) {
  os << "gpuopt turns a C loop nest and a Lua recipe into GPU kernels.\n\n"
        "USAGE: gpuopt COMMAND RECIPE.lua [options]\n"
        "       gpuopt COMMAND FILE.c --function F [options]\n"
        "       gpuopt RECIPE.lua [options]    short for `build`\n"
        "       gpuopt COMMAND --help\n"
        "       gpuopt --version\n\nCOMMANDS:\n";
  llvm::sort(Command::all(), [](Command *a, Command *b) { return a->getName() < b->getName(); });
  for (const Command *command : Command::all())
    os << "  " << llvm::left_justify(command->getName(), 9) << command->getDescription() << '\n';
}

static Command *findCommand(StringRef name) {
  auto found = llvm::find_if(Command::all(), [&](Command *c) { return c->getName() == name; });
  return found == Command::all().end() ? nullptr : *found;
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  llvm::setBugReportMsg("gpuopt has crashed. Please report this with the recipe and its C.\n");
  if (argc < 2) {
    printUsage(llvm::errs());
    return exitUsage;
  }
  StringRef first = argv[1];
  if (llvm::is_contained({"--help", "-help", "-h", "help"}, first)) {
    printUsage(llvm::outs());
    return exitDone;
  }
  if (first == "--version" || first == "-version") {
    printVersion(llvm::outs());
    return exitDone;
  }

  SmallVector<const char *> arguments(argv, argv + argc);
  arguments[0] = "gpuopt";
  if (!findCommand(first)) {
    if (!first.starts_with("-") && !first.contains('.') && !llvm::sys::fs::is_regular_file(first))
      return usageError("there is no command '" + first + "'; `gpuopt --help` lists them");
    arguments.insert(arguments.begin() + 1, "build");
  }
  Command *command = findCommand(arguments[1]);
  cl::SetVersionPrinter(printVersion);
  if (!cl::ParseCommandLineOptions(static_cast<int>(arguments.size()), arguments.data(), "",
                                   &llvm::errs()))
    return exitUsage;

  Watch::catchCrashes();
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  DiagnosticPrinter printer(&context);
  return command->run(context);
}
