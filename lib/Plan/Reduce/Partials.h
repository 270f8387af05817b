// A reproducible reduction over blocks: each block leaves its result in a table, and a second
// kernel adds the table up in a fixed order.

#ifndef GPUOPT_PLAN_REDUCE_PARTIALS_H
#define GPUOPT_PLAN_REDUCE_PARTIALS_H

#include "Combiner.h"
#include "gpuopt/Plan/KernelShape.h"

namespace gpuopt {

struct Partials {
  /// The array that the results belong in.
  mlir::Value array;
  const Combiner &combiner;
  /// Whether data may leave an element without any update.
  bool isUncertain;
  /// The temporaries that hold the results, one for each member of the tuple.
  Tuple table;
  /// The entries in use: the host indices, then `blockDims` block indices, then the subscripts of
  /// `array`. The table has all but the host indices.
  isl::set entries;
  unsigned blockDims;
};

/// Adds a kernel before `shape`'s that fills the table with the identity.
mlir::LogicalResult addClearingKernel(const KernelShape &shape, mlir::Location loc,
                                      const Partials &partials);

/// The update of the array from one entry of the table.
struct Finish {
  StoreOp update;
  /// The entry. Unless the combiner is plain, `update` only stands for the update by it.
  Tuple part;
};

/// Adds a kernel after `shape`'s that updates the array from the table. It reduces over threads.
mlir::FailureOr<Finish> addFinishingKernel(const KernelShape &shape, mlir::Location loc,
                                           const Partials &partials);

} // namespace gpuopt

#endif
