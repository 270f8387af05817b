#ifndef GPUOPT_LIB_RAISE_SIZELIMITS_H
#define GPUOPT_LIB_RAISE_SIZELIMITS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace gpuopt::raising {

/// Refuses a function that is too large to analyse, at the place where it passes a limit.
mlir::LogicalResult checkSize(mlir::func::FuncOp function);

} // namespace gpuopt::raising

#endif
