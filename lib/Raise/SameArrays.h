// Finds the pairs of pointers for which a caller may pass the very same array.

#ifndef GPUOPT_LIB_RAISE_SAMEARRAYS_H
#define GPUOPT_LIB_RAISE_SAMEARRAYS_H

#include "Views.h"

namespace gpuopt::raising {

/// Where the C has its loads and stores. Raising repeats loads of read-only arrays at their uses.
class SourceOrder {
public:
  explicit SourceOrder(mlir::func::FuncOp function);

  struct Place {
    /// Among all accesses, as the text has them.
    int64_t position;
    /// The loops around it, counted or not.
    unsigned depth;
  };
  /// No later for a store, and no earlier or less deep for a load, than it really is.
  Place of(const Reference &reference) const;

private:
  llvm::DenseMap<mlir::Location, Place> loads, stores;
};

/// Adds a `gpuopt.same_array` for each such pair.
void allowSameArrays(Prologue &prologue, References &references, const UnorderedViews &unordered,
                     const SourceOrder &order);

} // namespace gpuopt::raising

#endif
