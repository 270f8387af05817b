#ifndef GPUOPT_DIALECT_KERNELOPS_H
#define GPUOPT_DIALECT_KERNELOPS_H

#include "gpuopt/Dialect/GPUOptDialect.h"

#define GET_OP_CLASSES
#include "gpuopt/Dialect/KernelOps.h.inc"

namespace gpuopt {

/// The symbol of the constant memory that a module's kernels share. The runtime looks it up.
inline constexpr llvm::StringLiteral constantBank = "gpuopt_constant_bank";

} // namespace gpuopt

#endif
