// Compiles the user's file with the calls of its regions. Its optimised IR then learns to announce
// its accesses to memory that may be on the device.

#include "HostProgram.h"

#include "Bitcode.h"
#include "Names.h"
#include "Overlay.h"
#include "gpuopt/Dialect/Language.h"
#include "gpuopt/Driver/MathDeclarations.h"
#include "gpuopt/Driver/OtherSources.h"
#include "gpuopt/Residency/Announce.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace gpuopt;
using llvm::GlobalValue;
using llvm::StringRef;
using mlir::failure;
using mlir::FailureOr;
using mlir::LogicalResult;

static llvm::SmallVector<llvm::Function *> callersOf(llvm::Function *callee) {
  llvm::SmallVector<llvm::Function *> callers;
  if (callee)
    for (llvm::User *user : callee->users())
      if (auto *call = llvm::dyn_cast<llvm::CallBase>(user))
        callers.push_back(call->getFunction());
  return callers;
}

static void prepareForRegions(llvm::Module &module) {
  for (llvm::Function *entry : callersOf(module.getFunction("gpuopt_enter"))) {
    entry->removeFnAttr(llvm::Attribute::AlwaysInline);
    entry->addFnAttr(llvm::Attribute::NoInline);
  }
  llvm::SetVector<llvm::Function *> reaching;
  for (llvm::Function &function : module)
    if (function.getName() == "gpuopt_enter" || function.getName().starts_with(regionSymbol("")))
      reaching.insert(&function);
  for (size_t next = 0; next < reaching.size(); ++next) {
    llvm::Function *function = reaching[next];
    reaching.insert_range(callersOf(function));
    // The linker could prefer another file's copy of an inline function, which has no regions.
    if (function->hasLinkOnceLinkage() || function->hasAvailableExternallyLinkage()) {
      function->setLinkage(GlobalValue::InternalLinkage);
      function->setComdat(nullptr);
    }
  }
}

/// The stub's exception for an error must not end the program where it meets `noexcept`.
static void interceptTermination(llvm::Module &module) {
  llvm::Function *handler = module.getFunction("__clang_call_terminate");
  if (!handler || handler->empty())
    return;
  // Its last call is to `std::terminate`.
  llvm::Instruction *last = handler->back().getTerminator()->getPrevNode();
  llvm::CallInst::Create(module.getOrInsertFunction("gpuopt_before_terminate",
                                                    llvm::Type::getVoidTy(module.getContext())),
                         "", last->getIterator());
}

/// The program may link the file too, and its variables and weak functions then win.
static bool shareWithProgram(GlobalValue &symbol) {
  auto *variable = llvm::dyn_cast<llvm::GlobalVariable>(&symbol);
  if (symbol.isDeclaration() || (!symbol.hasWeakAnyLinkage() &&
                                 (!variable || variable->isConstant() || symbol.hasLocalLinkage())))
    return false;
  symbol.setLinkage(GlobalValue::LinkOnceAnyLinkage);
  symbol.setVisibility(GlobalValue::DefaultVisibility);
  symbol.setDSOLocal(false);
  return true;
}

/// Leaves only the function visible.
static void isolateLibrary(llvm::Module &module) {
  // Of what runs before `main`, only the opening of C++'s streams is needed.
  auto openers = llvm::filter_to_vector(
      callersOf(module.getFunction("_ZNSt8ios_base4InitC1Ev")), [](llvm::Function *caller) {
        return caller->getName().starts_with("__cxx_global_var_init");
      });
  isolate(module,
          *llvm::cast<GlobalValue>(module.getGlobalVariable(addressSymbol)->getInitializer()),
          shareWithProgram);
  for (llvm::Function *opener : openers)
    llvm::appendToGlobalCtors(module, opener, UINT16_MAX);
}

LogicalResult gpuopt::compileHostCode(Workspace &workspace, HostCodeOp code, Stub &stub,
                                      StringRef object, bool standsAlone) {
  bool isLibrary = !code.getKeepsFile();
  FailureOr<std::vector<std::string>> overlay =
      writeOverlay(workspace, code, stub.addressDefinition, stub.check);
  if (failed(overlay))
    return failure();
  std::string purpose = "compile the host code of '" + code.getSource().str() + "'";
  auto clang = [&](llvm::ArrayRef<std::string> arguments) {
    return workspace.start("clang", arguments).finish(workspace.location, purpose);
  };

  std::vector<std::string> arguments = bitcodeArguments(code.getSource(), stub.originalFlags);
  llvm::append_range(arguments, *overlay);
  // A region may be passed a variable that has no value yet, and that it does not read.
  llvm::append_values(arguments, "-fmath-errno", "-Xclang", "-no-enable-noundef-analysis",
                      "-Wno-everything", "-MD", "-MT", "source", "-MF", workspace.path("source.d"),
                      "-c", code.getSource().str(), "-o", workspace.path("source.bc"));
  auto prepare = [&](llvm::Module &module) -> LogicalResult {
    if (isLibrary && failed(linkOtherSources(workspace, module, stub.originalFlags, standsAlone)))
      return failure();
    forgetRestrict(module);
    prepareForRegions(module);
    correctMathDeclarations(module);
    if (!isLibrary)
      return mlir::success();
    if (failed(checkNames(workspace, stub, module)))
      return failure();
    if (stub.isCxx)
      interceptTermination(module);
    isolateLibrary(module);
    return mlir::success();
  };
  auto announce = [&](llvm::Module &module) {
    announceHostAccesses(module);
    if (stub.check)
      stub.check->addNoise(module);
    for (llvm::GlobalVariable &variable : module.globals())
      if (isLibrary && variable.hasLinkOnceLinkage())
        stub.variables.push_back(variable.getName().str());
    return isLibrary ? checkNames(workspace, stub, module) : mlir::success();
  };
  std::vector<std::string> optimize = {"-O2",
                                       "-fPIC",
                                       "-emit-llvm",
                                       "-c",
                                       workspace.path("source.bc"),
                                       "-o",
                                       workspace.path("host.bc")};
  // Noise is added to scalar operations only.
  if (stub.check)
    llvm::append_values(optimize, "-fno-vectorize", "-fno-slp-vectorize");
  if (failed(clang(arguments)) || failed(editBitcode(workspace, "source.bc", prepare)) ||
      failed(clang(optimize)) || failed(editBitcode(workspace, "host.bc", announce)))
    return failure();
  return clang({"-O2", "-fPIC", "-ffp-contract=off", "-Xclang", "-disable-llvm-passes", "-c",
                workspace.path("host.bc"), "-o", object.str()});
}
