#ifndef GPUOPT_RAISE_WORK_H
#define GPUOPT_RAISE_WORK_H

#include "gpuopt/Dialect/NestOps.h"

namespace gpuopt::raising {

/// Adds a `gpuopt.work` before the nest, unless data decides how long it runs.
void stateWork(NestOp nest);

} // namespace gpuopt::raising

#endif
