#ifndef GPUOPT_DRIVER_JUDGENEST_H
#define GPUOPT_DRIVER_JUDGENEST_H

#include "gpuopt/Frontend/Judge.h"

namespace gpuopt {

/// Raises a copy of the module's one function.
mlir::FailureOr<Verdict> judgeNest(mlir::ModuleOp module);

} // namespace gpuopt

#endif
