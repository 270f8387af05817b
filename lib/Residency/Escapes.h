#ifndef GPUOPT_RESIDENCY_ESCAPES_H
#define GPUOPT_RESIDENCY_ESCAPES_H

#include "HostFunctions.h"

namespace gpuopt::residency {

/// How far the address of a local variable or an allocation gets.
enum class Reach : uint8_t {
  /// To no region, and the compiler can tell its accesses from all others.
  Host,
  /// To regions, but to no unknown code.
  Regions,
  Anywhere
};

/// The local variables and allocations of host functions.
class Objects {
public:
  /// All functions must still be as they were.
  explicit Objects(const HostFunctions &functions);

  /// Whether no region can use what the pointer leads to.
  [[nodiscard]] bool staysOnHost(const llvm::Value *pointer) const;
  /// Whether an object that regions can use begins with the instruction.
  [[nodiscard]] bool beginsObject(const llvm::Instruction &instruction) const;
  /// Tells the runtime where objects begin and end, among instructions of one function.
  void announce(llvm::Function &function, llvm::ArrayRef<llvm::Instruction *> instructions) const;

private:
  [[nodiscard]] bool isTracked(const llvm::Value *object) const;
  [[nodiscard]] int flagsOf(const llvm::Value *object) const;
  void announceHeap(llvm::CallBase &call) const;

  llvm::DenseMap<const llvm::Value *, Reach> reaches;
};

} // namespace gpuopt::residency

#endif
