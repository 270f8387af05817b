// Dependence analysis takes references that it cannot compare, such as `a[i * i % n]` or two views
// of one array with different strides, to overlap anywhere, and a guard that it cannot read, such
// as `i * j > n`, to hold anywhere. This finds iterations in which they do.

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

bool hasExactSubscripts(const Dependence &dependence);

/// Tries the pairs of `dependence` at small values of the function's arguments. Fails if more than
/// integer arguments and iterators decide the addresses, or if there is nothing to compute that the
/// pairs do not show already. Holds nothing if none tried conflicts.
mlir::FailureOr<std::optional<Witness>> findWitness(const Dependence &dependence);

} // namespace gpuopt

#endif
