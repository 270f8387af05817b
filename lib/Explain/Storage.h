// The contents of the memories that addresses and control flow depend on.

#ifndef GPUOPT_LIB_EXPLAIN_STORAGE_H
#define GPUOPT_LIB_EXPLAIN_STORAGE_H

#include "Arithmetic.h"
#include "Dataflow.h"
#include "gpuopt/Harness/Sample.h"

#include <unordered_map>

namespace gpuopt::explain {

/// The sample's argument that a root is, or null.
const SampleArgument *argumentOf(mlir::Value root, const Sample &sample);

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

} // namespace gpuopt::explain

#endif
