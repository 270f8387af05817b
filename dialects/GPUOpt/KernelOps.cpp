#include "gpuopt/Dialect/KernelOps.h"

#define GET_OP_CLASSES
#include "gpuopt/Dialect/KernelOps.cpp.inc"

void gpuopt::GPUOptDialect::registerKernelOps() {
  addOperations<
#define GET_OP_LIST
#include "gpuopt/Dialect/KernelOps.cpp.inc"
      >();
}
