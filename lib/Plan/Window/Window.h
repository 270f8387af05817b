#ifndef GPUOPT_PLAN_WINDOW_WINDOW_H
#define GPUOPT_PLAN_WINDOW_WINDOW_H

#include "RowGrid.h"
#include "gpuopt/Dialect/ProgramOps.h"

namespace gpuopt {

/// Adds statements before `loop` that place and fill `length` cells for each row. The slice's
/// statement takes its values from those if every key of every row lies in its window.
void addWindows(const KernelShape &shape, LoopOp loop, ArrayOp array, int64_t length,
                const WindowSlice &slice, mlir::Location loc);

} // namespace gpuopt

#endif
