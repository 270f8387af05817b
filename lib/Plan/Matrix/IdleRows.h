#ifndef GPUOPT_PLAN_MATRIX_IDLEROWS_H
#define GPUOPT_PLAN_MATRIX_IDLEROWS_H

#include "Matrix/Coarsening.h"

namespace gpuopt {

/// Lets the statements that touch only local variables run in all rows of a tile, if nothing else
/// can see that.
void runIdleRows(const KernelShape &shape, const Coarsening &coarsening);

} // namespace gpuopt

#endif
