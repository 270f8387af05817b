// The distance between a loop's bounds, whatever their values.

#ifndef GPUOPT_LIB_RAISE_SPANS_H
#define GPUOPT_LIB_RAISE_SPANS_H

#include "mlir/IR/Builders.h"

namespace gpuopt::raising {

/// Whether a bound is made of a few numbers of up to 32 bits.
bool isNarrow(mlir::Value bound, int depthLeft = 8);

/// The unsigned `i64` in `upper = lower + span`, or null. That is how the front end writes a loop
/// whose limits may be extreme, and the sum may wrap.
mlir::Value statedSpan(mlir::Value lower, mlir::Value upper);

/// `upper - lower`, or anything that is not positive for an empty loop.
mlir::Value emitSpan(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value lower,
                     mlir::Value upper);

/// Makes the loops under `root` that state their span count from 0, so that no bound wraps.
void countSpansFromZero(mlir::Operation *root);

} // namespace gpuopt::raising

#endif
