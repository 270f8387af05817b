// Questions about the arrays of a nest.

#ifndef GPUOPT_ANALYSIS_ARRAYS_H
#define GPUOPT_ANALYSIS_ARRAYS_H

#include "gpuopt/Analysis/Access.h"

namespace gpuopt {

mlir::Type elementTypeOf(mlir::Value array);
int64_t elementBytesOf(mlir::Value array);

/// Whether two arrays are the same, or may alias.
bool mayOverlap(mlir::Value first, mlir::Value second);
/// Whether an access under `node` may write an element of `array`.
bool mayWrite(mlir::Operation *node, mlir::Value array);

/// The subscript of `access` in a dimension, if that is indirect, and otherwise null.
mlir::Value indirectAt(const Access &access, int64_t dim);

} // namespace gpuopt

#endif
