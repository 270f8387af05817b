#ifndef GPUOPT_RESIDENCY_KNOWNCALLS_H
#define GPUOPT_RESIDENCY_KNOWNCALLS_H

#include "gpuopt_runtime.h"
#include "llvm/IR/Instructions.h"

#include <optional>

namespace gpuopt::residency {

/// What a call does to the memory behind one of its arguments.
struct ArgumentUse {
  enum class Extent : uint8_t {
    /// `count` times `size` bytes.
    Bytes,
    String,
    /// All of the local or global variable `count`.
    Variable
  };
  unsigned position;
  gpuopt_use use;
  Extent extent;
  llvm::Value *count = nullptr, *size = nullptr;
};

/// The function that a call names, also through an alias or with another type.
llvm::Function *calleeOf(const llvm::CallBase &call);
bool isRegion(const llvm::CallBase &call);
bool isEnter(const llvm::CallBase &call);
bool isLeave(const llvm::CallBase &call);

/// All that a call of an intrinsic or a library touches of the program's memory, if that is known.
std::optional<llvm::SmallVector<ArgumentUse>> knownUses(llvm::CallBase &call);

/// A call of `malloc`, `new` or the like.
struct Allocation {
  llvm::Value *count, *size; ///< The second may be null.
  bool isCleared, isMalloced;
};
std::optional<Allocation> asAllocation(const llvm::CallBase &call);

/// A call of `free` or `delete`, whose first argument is the pointer.
struct Deallocation {
  llvm::Value *size; ///< Null if the call does not say.
  bool isFree;
};
std::optional<Deallocation> asDeallocation(const llvm::CallBase &call);

/// Whether all that the pointer may lead to is constant.
bool isConstantMemory(const llvm::Value *pointer);
/// The size of a local or global variable, if it is one and has a fixed size.
std::optional<uint64_t> sizeOfVariable(const llvm::Value *object, const llvm::DataLayout &layout);

} // namespace gpuopt::residency

#endif
