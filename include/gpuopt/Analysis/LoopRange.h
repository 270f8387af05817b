// The bounds that the statements inside give to a loop.

#ifndef GPUOPT_ANALYSIS_LOOPRANGE_H
#define GPUOPT_ANALYSIS_LOOPRANGE_H

#include "gpuopt/Analysis/Nest.h"

namespace gpuopt {

enum class End : uint8_t { Lower, Upper };

/// An inclusive bound of the index, as a function of the enclosing indices other than `across`.
/// There is none where data decides it.
std::optional<isl::pw_aff> boundOf(LoopOp loop, End end, llvm::ArrayRef<LoopOp> across = {});

struct Trips {
  /// The indices of one run of the loop differ by multiples of this.
  int64_t step = 1;
  /// The length of the longest run, if a constant limits it.
  std::optional<int64_t> most;
};

Trips tripsOf(LoopOp loop);

struct ConstantBound {
  int64_t value;
  /// Whether the bound is tighter in some runs of the loop.
  bool isClipped;
};

std::optional<ConstantBound> constantBoundOf(LoopOp loop, End end);

} // namespace gpuopt

#endif
