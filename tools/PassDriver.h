#ifndef GPUOPT_TOOLS_PASSDRIVER_H
#define GPUOPT_TOOLS_PASSDRIVER_H

#include "mlir/IR/DialectRegistry.h"

namespace gpuopt {

/// `MlirOptMain` with gpuopt's limits and exit statuses. A failure keeps an earlier output file.
int runPassDriver(int argc, char **argv, mlir::DialectRegistry &registry);

} // namespace gpuopt

#endif
