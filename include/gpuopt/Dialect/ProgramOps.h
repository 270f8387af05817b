#ifndef GPUOPT_DIALECT_PROGRAMOPS_H
#define GPUOPT_DIALECT_PROGRAMOPS_H

#include "gpuopt/Dialect/GPUOptDialect.h"

#define GET_OP_CLASSES
#include "gpuopt/Dialect/ProgramOps.h.inc"

#endif
