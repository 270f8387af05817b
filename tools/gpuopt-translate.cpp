#include "Help/Manual.h"
#include "InputOptions.h"
#include "gpuopt/Driver/Build.h"
#include "gpuopt/Driver/Diagnostics.h"
#include "gpuopt/Driver/Registration.h"
#include "gpuopt/Frontend/Import.h"
#include "gpuopt/Limits/Watch.h"
#include "gpuopt/Residency/Announce.h"
#include "mlir/IR/AsmState.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/ScopedPrinter.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace gpuopt;
namespace cl = llvm::cl;

namespace {
enum class Translation : uint8_t {
  ImportC,
  ImportRecipe,
  ToPTX,
  ToCubin,
  ToHsaco,
  ToSimulator,
  ToHostStub,
  Announce
};
} // namespace

static cl::opt<std::string> input(cl::Positional, cl::init("-"), cl::desc("FILE"),
                                  cl::cat(optionCategory()));
static cl::opt<std::string> output("o", cl::init("-"), cl::value_desc("file"),
                                   cl::desc("Where to write the result"),
                                   cl::cat(optionCategory()));
static cl::opt<Translation> translation(
    cl::Required, cl::desc("Translation:"), cl::cat(optionCategory()),
    cl::values(
        clEnumValN(Translation::ImportC, "import-c", "A C function to MLIR"),
        clEnumValN(Translation::ImportRecipe, "import-recipe",
                   "A recipe to its C function and a transform script"),
        clEnumValN(Translation::ToPTX, "to-ptx", "Lowered MLIR to PTX"),
        clEnumValN(Translation::ToCubin, "to-cubin", "Lowered MLIR to a cubin"),
        clEnumValN(Translation::ToHsaco, "to-hsaco", "Lowered MLIR to an AMD code object"),
        clEnumValN(Translation::ToSimulator, "to-simulator-object",
                   "Lowered MLIR to an object that defines gpuopt_kernels"),
        clEnumValN(Translation::ToHostStub, "to-host-stub", "Lowered MLIR to the C stub"),
        clEnumValN(Translation::Announce, "announce-host-accesses",
                   "LLVM IR of host code to the same, telling the runtime what it touches")));
static cl::opt<std::string> functionName("function", cl::value_desc("name"),
                                         cl::desc("The function for --import-c"),
                                         cl::cat(optionCategory()));
static cl::opt<std::string> targetName("target", cl::value_desc("chip"),
                                       cl::desc("The target to translate, of several"),
                                       cl::cat(optionCategory()));
static cl::opt<bool> lineInfo("line-info", cl::desc("Record source lines in the device code"),
                              cl::cat(optionCategory()));
static InputOptions inputOptions(cl::SubCommand::getTopLevel());

constexpr Example examples[] = {
    {"Show a C function in MLIR", "gpuopt-translate --import-c sgemm.c --function sgemm"},
    {"Put a recipe's function and its transform script into one module",
     "gpuopt-translate --import-recipe sgemm.lua -o s.mlir"},
    {"Get the PTX of a module that gpuopt-opt has lowered",
     "gpuopt-translate k.mlir --to-ptx -o k.ptx"}};

static StringRef describe(StringRef name, const cl::Option &option) {
  auto &translations = translation.getParser();
  return &option == &translation ? translations.getDescription(translations.findOption(name))
                                 : describeOwnOption(name, option);
}

static Manual writeManual() {
  return {{"gpuopt-translate", "translate into and out of gpuopt's MLIR", "FILE",
           listFlags(cl::SubCommand::getTopLevel(), describe), examples},
          {}};
}

static std::string print(ModuleOp module, OpPrintingFlags flags) {
  std::string text;
  llvm::raw_string_ostream os(text);
  module.print(os, flags);
  return text;
}

static FailureOr<gpu::GPUModuleOp> findKernels(ModuleOp module, Vendor vendor, StringRef example) {
  for (auto kernels : module.getOps<gpu::GPUModuleOp>()) {
    auto target = kernels->getAttrOfType<TargetAttr>(attr::target);
    if (target && target.getVendor() == vendor &&
        (targetName.empty() || target.getName() == targetName))
      return kernels;
  }
  return emitError(module.getLoc())
         << "the module has no kernels for this kind of output; make them with `gpuopt-opt "
            "--gpuopt-lower=target="
         << example << "`";
}

static FailureOr<std::string> translateModule(ModuleOp module) {
  if (translation == Translation::ToHostStub) {
    FailureOr<Stub> stub = emitStub(module);
    if (failed(stub))
      return failure();
    return std::move(stub->source);
  }
  if (translation == Translation::ToSimulator) {
    FailureOr<gpu::GPUModuleOp> kernels = findKernels(module, Vendor::simulator, "sim");
    if (failed(kernels))
      return failure();
    return emitSimulatorObject(*kernels, "gpuopt_kernels");
  }
  EmitOptions options{lineInfo};
  if (translation == Translation::ToHsaco) {
    FailureOr<gpu::GPUModuleOp> kernels = findKernels(module, Vendor::amd, "gfx942");
    if (failed(kernels))
      return failure();
    return emitHsaco(*kernels, options);
  }
  FailureOr<gpu::GPUModuleOp> kernels = findKernels(module, Vendor::nvidia, "sm_90");
  if (failed(kernels))
    return failure();
  FailureOr<std::string> ptx = emitPTX(*kernels, options);
  return failed(ptx) || translation == Translation::ToPTX ? ptx
                                                          : emitCubin(*kernels, *ptx, options);
}

static FailureOr<std::string> announce(Location nowhere) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> module = llvm::parseIRFile(input, problem, context);
  if (!module)
    return emitError(nowhere) << "cannot read '" << input << "': " << problem.getMessage();
  if (llvm::verifyModule(*module))
    return emitError(nowhere) << "'" << input << "' is not valid LLVM IR";
  announceHostAccesses(*module);
  return llvm::to_string(*module);
}

static FailureOr<std::string> translate(MLIRContext *context, std::vector<std::string> &inputs) {
  Location nowhere = UnknownLoc::get(context);
  if (translation == Translation::Announce)
    return announce(nowhere);
  if (translation == Translation::ImportC) {
    OwningOpRef<ModuleOp> module = importAndJudge(context,
                                                  {input, functionName, inputOptions.clangFlags(),
                                                   inputOptions.compileCommands(), &inputs, &inputs,
                                                   false, nullptr, inputOptions.otherFiles()},
                                                  nowhere);
    if (!module)
      return failure();
    return print(*module, OpPrintingFlags());
  }
  if (translation == Translation::ImportRecipe) {
    RecipeOptions options = inputOptions.recipe(input);
    if (output == "-")
      options.output = &llvm::errs();
    FailureOr<RecipeResult> recipe = schedule(context, options, inputOptions.clangFlags());
    if (failed(recipe))
      return failure();
    llvm::append_range(inputs, recipe->files);
    // With locations, the later steps can refuse at the user's own lines.
    return print(*recipe->script, OpPrintingFlags().enableDebugInfo());
  }
  OwningOpRef<ModuleOp> module = readModule(context, input);
  if (!module)
    return failure();
  Watch watch(module->getLoc(), "translating");
  return translateModule(*module);
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  Watch::catchCrashes();
  registerAsmPrinterCLOptions();
  cl::HideUnrelatedOptions(optionCategory());
  registerManual(writeManual);
  std::string examplesText = formatExamples(examples);
  cl::extrahelp help(examplesText);
  if (!cl::ParseCommandLineOptions(argc, argv, "Translates into and out of gpuopt's MLIR\n",
                                   &llvm::errs()))
    return exitUsage;

  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  DiagnosticPrinter printer(&context);
  std::vector<std::string> inputs = {input};
  FailureOr<std::string> result = translate(&context, inputs);
  if (failed(result))
    return exitRefused;
  FileKind kind = translation == Translation::ToHostStub ? FileKind::stub : FileKind::intermediate;
  return writeOutput(kind, output, std::move(*result), std::move(inputs));
}
