// What the stub must know of a copy on the chip that reads more than its block uses.

#ifndef GPUOPT_LIB_PLAN_WIDECOPIES_H
#define GPUOPT_LIB_PLAN_WIDECOPIES_H

#include "mlir/IR/Value.h"

namespace gpuopt {

/// If the caller passes the same array for an output, other blocks might be writing those elements.
/// So the kernels then get a copy of it.
void forbidInPlace(mlir::Value array);

/// The same for a copy that goes by the declared size, all of which the stub must then provide.
void markStaged(mlir::Value array);

} // namespace gpuopt

#endif
