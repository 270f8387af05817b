#ifndef GPUOPT_HARNESS_ITERATIONS_H
#define GPUOPT_HARNESS_ITERATIONS_H

#include "gpuopt/Analysis/Folder.h"

namespace gpuopt {

/// Roughly how many innermost iterations `op` runs. A `while` loop counts as `whileTrips`.
double estimateIterations(mlir::Operation *op, Folder &folder, double whileTrips);

} // namespace gpuopt

#endif
