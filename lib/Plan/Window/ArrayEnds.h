// A window may reach past the ends of its array, and so may the C, if only past the declared ones.

#ifndef GPUOPT_PLAN_WINDOW_ARRAYENDS_H
#define GPUOPT_PLAN_WINDOW_ARRAYENDS_H

#include "gpuopt/Dialect/NestOps.h"
#include "gpuopt/Dialect/ProgramOps.h"

namespace gpuopt {

/// Moves a subscript into the array, in 32 bits if it has no more.
mlir::Value clampSubscript(mlir::ImplicitLocOpBuilder &builder, ArrayOp array,
                           mlir::Value subscript, int64_t dim);

/// An i1: whether the C would read beyond the declared first size for the cell that `filling`
/// computes. It uses values from inside the branches, which must then become selects.
mlir::Value passesDeclaredSize(mlir::ImplicitLocOpBuilder &builder, StatementOp filling);

} // namespace gpuopt

#endif
