// The one judge of schedules. A schedule is legal when its tree, read as sequential loops, keeps
// every dependence in order, and no loop that is mapped to blocks or threads carries one.

#ifndef GPUOPT_ANALYSIS_LEGALITY_H
#define GPUOPT_ANALYSIS_LEGALITY_H

#include "gpuopt/Analysis/Dependences.h"

namespace gpuopt {

struct Violation {
  /// Holds only the pairs that the schedule breaks.
  Dependence dependence;
  /// The loop that reverses them or runs them in parallel. Null if the statements are swapped.
  LoopOp loop;
  bool isParallel;
};

/// The dependences that the present schedule breaks, each once.
std::vector<Violation> findViolations(NestOp nest);

/// Keeps the nest's `illegal_since` up to date after the command at `loc` has edited it.
void recordCommand(NestOp nest, mlir::Location loc);

/// Refuses an illegal schedule, with the array, the loop and two iterations that conflict.
mlir::LogicalResult checkLegality(NestOp nest);

/// One pair of `dependence` in words: "iteration (i=1) writes a[1] and iteration (i=2) reads it".
std::string describeExample(const Dependence &dependence);

} // namespace gpuopt

#endif
