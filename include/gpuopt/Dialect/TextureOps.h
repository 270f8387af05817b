#ifndef GPUOPT_DIALECT_TEXTUREOPS_H
#define GPUOPT_DIALECT_TEXTUREOPS_H

#include "gpuopt/Dialect/GPUOptDialect.h"

#define GET_OP_CLASSES
#include "gpuopt/Dialect/TextureOps.h.inc"

namespace gpuopt {

/// Whether a texture can hold this type.
bool isTexel(mlir::Type type);

} // namespace gpuopt

#endif
