// A reproducible reduction over blocks: each block leaves its result in a table, and a second
// kernel adds the table up in a fixed order.

#ifndef GPUOPT_CODEGEN_PARTIALS_H
#define GPUOPT_CODEGEN_PARTIALS_H

#include "KernelShape.h"

namespace gpuopt {

struct Partials {
  /// The array that the results belong in.
  mlir::Value array;
  Operator kind;
  /// Whether data may leave an element without any update.
  bool isUncertain;
  /// The temporary that holds the results.
  mlir::Value table;
  /// The entries in use: the host indices, then `blockDims` block indices, then the subscripts of
  /// `array`. The table has all but the host indices.
  isl::set entries;
  unsigned blockDims;
};

/// Adds a kernel before `shape`'s that fills the table with the identity.
mlir::LogicalResult addClearingKernel(const KernelShape &shape, mlir::Location loc,
                                      const Partials &partials);

/// Adds a kernel after `shape`'s that updates the array from the table. It reduces over threads.
mlir::LogicalResult addFinishingKernel(const KernelShape &shape, mlir::Location loc,
                                       const Partials &partials);

/// Adds `array[subscripts] = array[subscripts] OP value` to a statement.
void addUpdate(mlir::OpBuilder &builder, mlir::Location loc, Operator kind, mlir::Value value,
               mlir::Value array, const isl::pw_multi_aff &subscripts, bool isConditional);

} // namespace gpuopt

#endif
