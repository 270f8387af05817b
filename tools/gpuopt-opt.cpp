#include "Help/Manual.h"
#include "PassDriver.h"
#include "gpuopt/Driver/Registration.h"

#include "mlir/Pass/PassRegistry.h"

using namespace gpuopt;
using llvm::StringRef;
namespace cl = llvm::cl;

constexpr Example examples[] = {
    {"Apply the module's transform script, and lower the result for a chip",
     "gpuopt-opt s.mlir --transform-interpreter --gpuopt-lower=target=sm_90 -o k.mlir"},
    {"Show the nest with its kernels, copies and barriers",
     "gpuopt-opt s.mlir --transform-interpreter --gpuopt-plan"}};

/// Of MLIR's many options, the manual has those that the stages of gpuopt are usually run with.
static StringRef describe(StringRef name, const cl::Option &option) {
  if (name.starts_with("gpuopt-") || name == "transform-interpreter") {
    if (const mlir::PassInfo *pass = mlir::PassInfo::lookup(name))
      return pass->getPassDescription();
    if (const mlir::PassPipelineInfo *pipeline = mlir::PassPipelineInfo::lookup(name))
      return pipeline->getPassDescription();
  }
  if (llvm::is_contained({"o", "pass-pipeline", "mlir-print-debuginfo", "mlir-print-ir-after-all"},
                         name))
    return option.HelpStr;
  return describeOwnOption(name, option);
}

static Manual writeManual() {
  return {{"gpuopt-opt", "run gpuopt's and MLIR's passes and transform scripts", "FILE.mlir",
           listFlags(cl::SubCommand::getTopLevel(), describe), examples},
          {}};
}

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  registerManual(writeManual);
  std::string examplesText = formatExamples(examples);
  cl::extrahelp help(examplesText);
  return runPassDriver(argc, argv, registry);
}
