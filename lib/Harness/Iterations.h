#ifndef GPUOPT_HARNESS_ITERATIONS_H
#define GPUOPT_HARNESS_ITERATIONS_H

#include "gpuopt/Analysis/Folder.h"

namespace gpuopt {

/// Roughly how many innermost iterations `op` runs. A `while` loop counts as `whileTrips`.
double estimateIterations(mlir::Operation *op, Folder &folder, double whileTrips);

/// How many accesses pass the end of a dimension of fixed size when each loop is at its last
/// iteration, as `float terms[16]` does if a size says 17.
unsigned countOverruns(mlir::Operation *op, Folder &folder);

} // namespace gpuopt

#endif
