// Dependence analysis takes references that it cannot compare, such as `a[i * i % n]` or two views
// of one array with different strides, to overlap anywhere. This finds iterations in which they do.

#ifndef GPUOPT_LIB_ANALYSIS_WITNESS_H
#define GPUOPT_LIB_ANALYSIS_WITNESS_H

#include "gpuopt/Analysis/Dependences.h"

namespace gpuopt {

/// Two iterations that touch the same element.
struct Witness {
  /// As "n=2".
  llvm::SmallVector<std::string> arguments;
  llvm::SmallVector<int64_t> source;
  llvm::SmallVector<int64_t> sink;
  /// The source's subscripts.
  llvm::SmallVector<int64_t> element;
};

/// Tries the pairs of `dependence` at small values of the function's arguments. Fails if more than
/// integer arguments and iterators decide the addresses; holds nothing if none tried conflicts.
mlir::FailureOr<std::optional<Witness>> findWitness(const Dependence &dependence);

} // namespace gpuopt

#endif
