#ifndef GPUOPT_PLAN_MATRIX_FRAGMENTS_H
#define GPUOPT_PLAN_MATRIX_FRAGMENTS_H

#include "Matrix/Request.h"

namespace gpuopt {

/// A slab of a held factor is a multiple of this deep, which suits every instruction.
inline constexpr int64_t heldDepthUnit = 32;

/// Gives registers to the accumulators of a kernel's products, and to the left factors that its
/// threads compute, and notes in `coarsening` which accesses go there.
void holdInFragments(llvm::MutableArrayRef<Request> requests, Coarsening &coarsening);

} // namespace gpuopt

#endif
