// One call of a function at a realistic size, for those who study a kernel without running it.

#ifndef GPUOPT_COST_SAMPLECALL_H
#define GPUOPT_COST_SAMPLECALL_H

#include "mlir/IR/Attributes.h"
#include "llvm/Support/MemoryBuffer.h"

namespace gpuopt {

struct SampleArgument {
  /// A scalar's value. It is null for a pointer, which has the other members.
  mlir::Attribute value;
  /// The bytes past the pointer that the function may touch, as far as the scalars tell.
  int64_t begin = 0, end = 0;
  int64_t elementBytes = 0;
  /// The distance between rows, or 0 if the array has one dimension.
  int64_t rowBytes = 0;
  /// What the inputs file leaves there, from `begin` on. It may be null.
  std::unique_ptr<llvm::MemoryBuffer> contents;
};

struct Sample {
  /// The scalars, as `--arg` takes them.
  std::string label;
  /// The file that made the contents. It is empty if there are none.
  std::string inputsPath;
  std::vector<SampleArgument> arguments;
  /// The length of the shortest array that is subscripted by data.
  int64_t indexLimit = 0;
};

} // namespace gpuopt

#endif
