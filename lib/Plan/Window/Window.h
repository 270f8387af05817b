#ifndef GPUOPT_PLAN_WINDOW_WINDOW_H
#define GPUOPT_PLAN_WINDOW_WINDOW_H

#include "WindowSlice.h"
#include "gpuopt/Dialect/ProgramOps.h"

namespace gpuopt {

/// The number of rows, saturating.
int64_t countRows(const WindowSlice &slice);

/// Adds statements before `loop` that place and fill `length` cells for each row. The slice's
/// statement takes its values from those if every key of every row lies in its window.
void addWindows(const KernelShape &shape, LoopOp loop, ArrayOp array, int64_t length,
                const WindowSlice &slice, mlir::Location loc);

} // namespace gpuopt

#endif
