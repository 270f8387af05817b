// The steps from a planned nest to launches, in their order. Passes.td describes each.

#ifndef GPUOPT_EMIT_EMITSTEPS_H
#define GPUOPT_EMIT_EMITSTEPS_H

#include "gpuopt/Dialect/NestOps.h"

namespace gpuopt {

mlir::LogicalResult specialize(NestOp nest);
mlir::LogicalResult generateLoops(NestOp nest);

} // namespace gpuopt

#endif
