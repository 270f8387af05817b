#ifndef GPUOPT_RAISE_RAISE_H
#define GPUOPT_RAISE_RAISE_H

#include "gpuopt/Dialect/NestOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace gpuopt {

/// Rewrites an imported function, in place, into a prologue and one nest. A function that already
/// has its nest is left as it is. A failure has been reported, and leaves the function unusable.
mlir::FailureOr<NestOp> raise(mlir::func::FuncOp function);

} // namespace gpuopt

#endif
