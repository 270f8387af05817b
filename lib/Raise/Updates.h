#ifndef GPUOPT_LIB_RAISE_UPDATES_H
#define GPUOPT_LIB_RAISE_UPDATES_H

#include "gpuopt/Dialect/NestOps.h"

namespace gpuopt::raising {

/// Marks each load and store that together do `element = element OP x`, and nothing else.
void markUpdates(StatementOp statement);

} // namespace gpuopt::raising

#endif
