#ifndef GPUOPT_DIALECT_KERNELOPS_H
#define GPUOPT_DIALECT_KERNELOPS_H

#include "gpuopt/Dialect/GPUOptDialect.h"

#define GET_OP_CLASSES
#include "gpuopt/Dialect/KernelOps.h.inc"

namespace gpuopt {

namespace attr {
/// On a kernel's pointer argument, `array<i64: first, position, bytes>`: the kernel reads a copy in
/// constant memory, where `position` stands for the pointer's offset `first`.
inline constexpr llvm::StringLiteral constant = "gpuopt.constant";
/// On a launch: an `array<i64: argument, first, position, bytes>` for each such pointer. The
/// argument is the function's on a `gpu.launch`, and the kernel's on a `gpu.launch_func`.
inline constexpr llvm::StringLiteral constants = "gpuopt.constants";
/// On a lowered kernel: the bytes of dynamic shared memory that a launch must ask for, as an
/// IntegerAttr. It is absent where all shared memory is static.
inline constexpr llvm::StringLiteral dynamicSharedBytes = "gpuopt.dynamic_shared_bytes";
} // namespace attr

/// The symbol of the constant memory that a module's kernels share. The runtime looks it up.
inline constexpr llvm::StringLiteral constantBank = "gpuopt_constant_bank";

} // namespace gpuopt

#endif
