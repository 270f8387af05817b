// A cursor is where a thread's previous `gpuopt.seek` ended. Positions mostly rise, so all of a
// thread's searches together read each row's length once.

#ifndef GPUOPT_EMIT_SEEKS_H
#define GPUOPT_EMIT_SEEKS_H

#include "gpuopt/Dialect/NestOps.h"
#include "mlir/IR/IRMapping.h"

namespace gpuopt {

/// Gives each seek in `nest` a cursor in registers, and maps its region's argument to that.
void emitCursors(mlir::OpBuilder &builder, NestOp nest, mlir::IRMapping &buffers);

/// Maps the results of `seek`, and returns the loop that holds a copy of its region.
mlir::Operation *emitSeek(mlir::OpBuilder &builder, SeekOp seek, mlir::IRMapping &mapping);

} // namespace gpuopt

#endif
