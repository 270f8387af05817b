#ifndef GPUOPT_RESIDENCY_HOSTFUNCTIONS_H
#define GPUOPT_RESIDENCY_HOSTFUNCTIONS_H

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

namespace gpuopt::residency {

/// The functions that run within frames, and so announce their accesses.
class HostFunctions {
public:
  /// Gives the functions that enter frames copies of their callees, so that other callers of those
  /// lose no speed. `normalise` may change each of them before anything is said about it.
  HostFunctions(llvm::Module &module, llvm::function_ref<void(llvm::Function &)> normalise);

  [[nodiscard]] llvm::ArrayRef<llvm::Function *> all() const { return functions.getArrayRef(); }
  /// The one that an instruction calls, or null.
  [[nodiscard]] llvm::Function *helperOf(const llvm::Instruction &instruction) const;

  /// Whether it may run code that announces nothing, or let another thread do so.
  [[nodiscard]] bool isUnknown(llvm::Instruction &instruction) const;
  [[nodiscard]] bool reachesRegions(const llvm::Instruction &instruction) const;
  [[nodiscard]] bool reachesRegions(const llvm::Function &function) const {
    return withRegions.contains(&function);
  }
  /// Whether, after it, bytes that were announced before it may need that again.
  [[nodiscard]] bool disturbs(llvm::Instruction &instruction) const;

private:
  void copyCallees(llvm::Module &module);
  void summarise();

  llvm::SetVector<llvm::Function *> functions;
  llvm::SmallPtrSet<const llvm::Function *, 16> withRegions, disturbing;
};

} // namespace gpuopt::residency

#endif
