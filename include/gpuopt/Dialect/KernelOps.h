#ifndef GPUOPT_DIALECT_KERNELOPS_H
#define GPUOPT_DIALECT_KERNELOPS_H

#include "gpuopt/Dialect/GPUOptDialect.h"

#define GET_OP_CLASSES
#include "gpuopt/Dialect/KernelOps.h.inc"

#endif
