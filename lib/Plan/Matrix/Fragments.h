#ifndef GPUOPT_PLAN_MATRIX_FRAGMENTS_H
#define GPUOPT_PLAN_MATRIX_FRAGMENTS_H

#include "Matrix/Request.h"

namespace gpuopt {

/// Gives registers to the accumulators of a kernel's products, and to the left factors that its
/// threads compute, and notes in `coarsening` which accesses go there.
void holdInFragments(llvm::MutableArrayRef<Request> requests, Coarsening &coarsening);

} // namespace gpuopt

#endif
