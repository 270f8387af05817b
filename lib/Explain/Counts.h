// Counts what the kernels of one call do.

#ifndef GPUOPT_LIB_EXPLAIN_COUNTS_H
#define GPUOPT_LIB_EXPLAIN_COUNTS_H

#include "Machine.h"

namespace gpuopt::explain {

struct Counts {
  /// Those that the call launches, in that order, with what kernel IR alone tells of them.
  std::vector<KernelReport> kernels;
  Coverage coverage;
};

/// Counts everything if that is quick, and otherwise the largest sample that is.
Counts count(const Dataflow &dataflow, const Sample &sample, TargetAttr target);

/// Gives each kernel the tiles of its busiest arrays.
void addTiles(llvm::MutableArrayRef<KernelReport> kernels, const Dataflow &dataflow,
              const Sample &sample);

/// What the user calls a root.
std::string nameOf(mlir::Value root);

} // namespace gpuopt::explain

#endif
