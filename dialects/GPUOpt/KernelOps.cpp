#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Dialect/TextureOps.h"

#define GET_OP_CLASSES
#include "gpuopt/Dialect/KernelOps.cpp.inc"

void gpuopt::GPUOptDialect::registerKernelOps() {
  addOperations<
#define GET_OP_LIST
#include "gpuopt/Dialect/KernelOps.cpp.inc"
      >();
  addOperations<TextureOp, FetchOp>();
}
