#ifndef GPUOPT_DIALECT_NESTOPS_H
#define GPUOPT_DIALECT_NESTOPS_H

#include "gpuopt/Dialect/GPUOptDialect.h"

#define GET_OP_CLASSES
#include "gpuopt/Dialect/NestOps.h.inc"

#endif
