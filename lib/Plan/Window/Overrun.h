#ifndef GPUOPT_PLAN_WINDOW_OVERRUN_H
#define GPUOPT_PLAN_WINDOW_OVERRUN_H

#include "WindowSlice.h"

namespace gpuopt {

/// Lets the slice's statement run at all points of `tiles` if `condition` holds, so that a clipped
/// tile needs no guards. It does so only if the added points can be seen to have no effect: they do
/// reads that `isSafeRead` accepts, and add to copies of a scalar that nothing else uses.
void overrunIf(mlir::Value condition, const KernelShape &shape, const WindowSlice &slice,
               const isl::set &tiles, llvm::function_ref<bool(const Access &)> isSafeRead);

} // namespace gpuopt

#endif
