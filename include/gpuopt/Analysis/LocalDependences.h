// Dependences of a part of a nest. Those of the whole grow with the square of its statements, and
// few questions need them.

#ifndef GPUOPT_ANALYSIS_LOCALDEPENDENCES_H
#define GPUOPT_ANALYSIS_LOCALDEPENDENCES_H

#include "gpuopt/Analysis/Dependences.h"

namespace gpuopt {

/// Is given two statements in the order in which they were listed, or one twice.
using PairFilter = llvm::function_ref<bool(mlir::Operation *, mlir::Operation *)>;

/// The dependences with both ends in `statements`, and if there is a filter, between its pairs.
std::vector<Dependence> findDependencesAmong(llvm::ArrayRef<StatementOp> statements,
                                             PairFilter isWanted = nullptr);

/// Whether some of its pairs first differ in the index of the loop at `depth`.
inline bool isCarriedAt(const Dependence &dependence, unsigned depth) {
  return canDifferAt(equalUpTo(pairsOfIndices(dependence), depth), depth);
}

/// Whether some of its pairs agree in the indices of the first `depth` loops.
inline bool liesWithin(const Dependence &dependence, unsigned depth) {
  return !equalUpTo(pairsOfIndices(dependence), depth).is_empty();
}

/// The nest's statements, cut wherever all before the cut run first, both originally and now.
/// No loop spans a cut, and no dependence across one is broken.
llvm::SmallVector<llvm::SmallVector<StatementOp>> phasesOf(NestOp nest);

/// As many as `findViolations` gives. Phases that have been legal before are not judged again.
size_t numberOfViolations(NestOp nest);

} // namespace gpuopt

#endif
