#include "Original.h"

#include "Depfile.h"
#include "Names.h"
#include "gpuopt/Dialect/Language.h"
#include "gpuopt/Driver/MathDeclarations.h"
#include "gpuopt/Driver/OtherSources.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"

using namespace gpuopt;
using llvm::GlobalValue;
using llvm::StringRef;
using mlir::failure;
using mlir::LogicalResult;

constexpr llvm::StringLiteral sourceAlias = "gpuopt-source";

/// The name in the source of a file-scope variable, which C++ mangles if it is static.
static StringRef sourceName(const GlobalValue &variable) {
  StringRef name = variable.getName();
  return name.consume_front("_ZL") ? name.drop_while(llvm::isDigit) : name;
}

static void setVisibilities(llvm::Module &module, llvm::Function &original, const Stub &stub) {
  for (llvm::GlobalVariable &variable : llvm::make_early_inc_range(module.globals()))
    if (variable.hasAppendingLinkage()) // constructors, and lists of symbols to keep
      variable.eraseFromParent();
  for (GlobalValue &symbol : module.global_values()) {
    if (auto *object = llvm::dyn_cast<llvm::GlobalObject>(&symbol))
      object->setComdat(nullptr);
    bool isShared = llvm::isa<llvm::GlobalVariable>(symbol) &&
                    llvm::is_contained(stub.variables, sourceName(symbol));
    if (isShared && !symbol.hasLocalLinkage()) {
      // The program's own definition wins, if it has one.
      if (!symbol.isDeclaration())
        symbol.setLinkage(GlobalValue::WeakAnyLinkage);
      symbol.setVisibility(GlobalValue::DefaultVisibility);
      symbol.setDSOLocal(false);
    } else if (isShared || &symbol == &original) {
      symbol.setName(isShared ? sourceName(symbol).str() : originalSymbol.str());
      symbol.setLinkage(GlobalValue::ExternalLinkage);
      symbol.setVisibility(GlobalValue::HiddenVisibility);
    } else if (!symbol.isDeclaration()) {
      // LLVM would take the file's own `sin` or `memset` for the library's.
      symbol.setName("user." + symbol.getName().str());
      symbol.setLinkage(GlobalValue::InternalLinkage);
    }
  }
  module.setModuleInlineAsm("");
}

void gpuopt::correctMathDeclarations(llvm::Module &module) {
  llvm::TargetLibraryInfoImpl library(module.getTargetTriple());
  for (llvm::Function &function : module) {
    std::string singleName = function.getName().str() + "f";
    llvm::LibFunc known{};
    if (!function.isDeclaration() || !function.getReturnType()->isFloatTy() ||
        !library.getLibFunc(singleName, known))
      continue;
    if (llvm::Function *single = module.getFunction(singleName))
      function.replaceAllUsesWith(single);
    else
      function.setName(singleName);
  }
}

static LogicalResult isolate(Workspace &workspace, const Stub &stub, bool standsAlone) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> module =
      llvm::parseIRFile(workspace.path("source.bc"), problem, context);
  llvm::GlobalVariable *address = module ? module->getGlobalVariable(addressSymbol) : nullptr;
  auto *original = address ? llvm::dyn_cast<llvm::Function>(address->getInitializer()) : nullptr;
  if (!original || original->isDeclaration())
    return emitError(workspace.location)
           << "'" << stub.originalPath << "' does not define '" << stub.originalName << "'";
  if (failed(linkOtherSources(workspace, *module, stub.originalFlags, standsAlone)) ||
      failed(checkNames(workspace, stub, *module)))
    return failure();
  setVisibilities(*module, *original, stub);
  correctMathDeclarations(*module);
  // It runs precisely when the arrays overlap, whatever `restrict` has promised.
  for (llvm::Function &function : *module)
    for (llvm::Argument &argument : function.args())
      argument.removeAttr(llvm::Attribute::NoAlias);
  // LLVM's time for vectorising grows faster than the number of loops, and this seldom runs.
  constexpr unsigned mostInstructions = 5000;
  if (original->getInstructionCount() > mostInstructions && !original->hasOptNone())
    original->addFnAttr(llvm::Attribute::OptimizeForSize);

  std::string bitcode;
  llvm::raw_string_ostream os(bitcode);
  llvm::WriteBitcodeToFile(*module, os);
  return workspace.write("original.bc", bitcode);
}

LogicalResult gpuopt::compileOriginal(Workspace &workspace, const Stub &stub, StringRef object,
                                      bool standsAlone) {
  std::vector<std::string> arguments = bitcodeArguments(stub.originalPath, stub.originalFlags);
  mlir::FailureOr<std::string> directive =
      workspace.include(stub.originalPath, sourceAlias, arguments);
  // Taking its address makes Clang emit a static or inline function, and finds its symbol.
  if (failed(directive) || failed(workspace.write("source.c", *directive + stub.addressDefinition)))
    return failure();

  llvm::append_values(arguments, "-Wno-everything", "-MD", "-MT", "source", "-MF",
                      workspace.path("source.d"), "-c", workspace.path("source.c"), "-o",
                      workspace.path("source.bc"));
  std::string purpose = "compile the original '" + stub.originalName + "'";
  if (failed(workspace.start("clang", arguments).finish(workspace.location, purpose)) ||
      failed(isolate(workspace, stub, standsAlone)))
    return failure();
  return workspace
      .start("clang", {"-O2", "-fPIC", "-ffp-contract=off", "-c", workspace.path("original.bc"),
                       "-o", object.str()})
      .finish(workspace.location, purpose);
}

std::vector<std::string> gpuopt::filesOfOriginal(const Workspace &workspace, const Stub &stub) {
  auto rule = llvm::MemoryBuffer::getFile(workspace.path("source.d"));
  if (!rule)
    return {};
  std::vector<std::string> files = {stub.originalPath};
  std::string folder = llvm::sys::path::parent_path(stub.originalPath).str();
  for (const std::string &file : prerequisitesOf((*rule)->getBuffer())) {
    StringRef name = file;
    if (!name.consume_front(workspace.path("")))
      files.push_back(file);
    else if (name.consume_front(sourceAlias) && llvm::sys::path::filename(name) != sourceAlias)
      files.push_back(folder + name.str());
  }
  return files;
}
