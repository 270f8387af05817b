#include "gpuopt/Driver/OtherSources.h"

#include "gpuopt/Dialect/Language.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Instruction.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/IPO/FunctionImport.h"

using namespace llvm;

/// Makes declarations of the symbols of which a copy could be told from the original.
static void leaveToProgram(Module &other, const Module &user) {
  bool hasStartup = other.getNamedGlobal("llvm.global_ctors");
  SetVector<Value *> unique;
  for (GlobalVariable &variable : other.globals())
    if (!variable.isConstant() && (variable.hasLocalLinkage() || hasStartup))
      unique.insert(&variable);
  for (Function &function : other)
    if (const Function *used = user.getFunction(function.getName());
        used && used->hasAddressTaken())
      unique.insert(&function);
  // Whoever uses an external symbol reaches the program's own.
  for (size_t next = 0; next < unique.size(); ++next) {
    auto *symbol = dyn_cast<GlobalValue>(unique[next]);
    for (User *use : unique[next]->users())
      if (!symbol || symbol->isDiscardableIfUnused() || isa<GlobalAlias>(use))
        unique.insert(isa<Instruction>(use) ? cast<Instruction>(use)->getFunction() : use);
  }
  SmallVector<GlobalValue *> symbols;
  for (Value *value : unique)
    if (auto *symbol = dyn_cast<GlobalValue>(value); symbol && !symbol->isDeclaration() &&
                                                     !symbol->isDiscardableIfUnused() &&
                                                     !symbol->hasAppendingLinkage())
      symbols.push_back(symbol);
  for (GlobalValue *symbol : symbols)
    if (!convertToDeclaration(*symbol))
      symbol->eraseFromParent();
}

mlir::LogicalResult gpuopt::linkOtherSources(Workspace &workspace, Module &module,
                                             ArrayRef<std::string> flags, bool standsAlone) {
  // They may call one another, so they are joined first.
  std::unique_ptr<Module> all;
  for (const OtherSource &source : otherSources(flags)) {
    std::vector<std::string> arguments = bitcodeArguments(source.path, source.flags);
    append_values(arguments, "-Wno-everything", "-c", source.path, "-o",
                  workspace.path("other.bc"));
    if (failed(workspace.start("clang", arguments)
                   .finish(workspace.location, "compile '" + source.path + "'")))
      return failure();
    SMDiagnostic problem;
    std::unique_ptr<Module> other =
        parseIRFile(workspace.path("other.bc"), problem, module.getContext());
    if (!other)
      return emitError(workspace.location, problem.getMessage());
    // A static symbol must not pass for one of the main file.
    for (GlobalValue &symbol : other->global_values())
      if (symbol.hasLocalLinkage())
        symbol.setName("other." + symbol.getName().str());
    if (!standsAlone)
      leaveToProgram(*other, module);
    for (GlobalVariable &variable : make_early_inc_range(other->globals()))
      if (variable.hasAppendingLinkage())
        variable.eraseFromParent();
    other->setModuleInlineAsm("");
    if (!all)
      all = std::move(other);
    else if (Linker::linkModules(*all, std::move(other), Linker::OverrideFromSrc))
      return emitError(workspace.location) << "cannot link '" << source.path << "'";
  }
  if (all && Linker::linkModules(module, std::move(all), Linker::LinkOnlyNeeded))
    return emitError(workspace.location, "cannot link the files of the callees");
  return success();
}
