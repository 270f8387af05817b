#ifndef GPUOPT_RESIDENCY_RUNTIME_H
#define GPUOPT_RESIDENCY_RUNTIME_H

#include "announcements.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace gpuopt::residency {

/// Calls a function of runtime/announcements.h.
inline llvm::CallInst *callRuntime(llvm::IRBuilderBase &b, llvm::StringRef name, llvm::Type *result,
                                   llvm::ArrayRef<llvm::Value *> arguments) {
  llvm::SmallVector<llvm::Type *> types;
  for (llvm::Value *argument : arguments)
    types.push_back(argument->getType());
  llvm::FunctionCallee callee = b.GetInsertBlock()->getModule()->getOrInsertFunction(
      name, llvm::FunctionType::get(result, types, /*isVarArg=*/false));
  llvm::CallInst *call = b.CreateCall(callee, arguments);
  call->setDoesNotThrow();
  return call;
}

/// Where to put what must follow an instruction. An invoke is the only way to its normal successor.
inline llvm::Instruction *after(llvm::Instruction *instruction) {
  if (auto *invoke = llvm::dyn_cast<llvm::InvokeInst>(instruction))
    return &*invoke->getNormalDest()->getFirstInsertionPt();
  return instruction->getNextNode();
}

} // namespace gpuopt::residency

#endif
