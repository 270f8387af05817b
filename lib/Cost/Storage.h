// The contents of the memories that addresses and control flow depend on.

#ifndef GPUOPT_LIB_COST_STORAGE_H
#define GPUOPT_LIB_COST_STORAGE_H

#include "Words.h"
#include "gpuopt/Cost/Machine.h"

#include <unordered_map>

namespace gpuopt::cost {

/// One root. It keeps only what is written, so it may be of any size, and any offset is valid.
class Storage {
public:
  Storage(mlir::Value root, const Dataflow &dataflow, const Sample &sample);

  /// What was written last, else what the inputs file or the table holds, else a random number.
  Word read(int64_t offset, mlir::Type type) const;
  void write(int64_t offset, mlir::Type type, Word word) { written[offset] = toBits(word, type); }

private:
  std::unordered_map<int64_t, uint64_t> written;
  const SampleArgument *argument;
  /// Random integers lie in [0, limit).
  int64_t limit;
};

} // namespace gpuopt::cost

#endif
