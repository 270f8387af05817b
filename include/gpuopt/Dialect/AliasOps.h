#ifndef GPUOPT_DIALECT_ALIASOPS_H
#define GPUOPT_DIALECT_ALIASOPS_H

#include "gpuopt/Dialect/GPUOptDialect.h"

#define GET_OP_CLASSES
#include "gpuopt/Dialect/AliasOps.h.inc"

#endif
