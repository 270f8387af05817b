#ifndef GPUOPT_LIB_PLAN_ALARMS_H
#define GPUOPT_LIB_PLAN_ALARMS_H

#include "gpuopt/Dialect/NestOps.h"

namespace gpuopt {

/// Tells the host that `what` is false. All places that say so share one `gpuopt.alarm`.
void raiseAlarm(mlir::OpBuilder &builder, mlir::Location loc, NestOp nest, llvm::StringRef what);

/// The step `gpuopt-lower-assertions`.
mlir::LogicalResult lowerAssertions(NestOp nest);

} // namespace gpuopt

#endif
