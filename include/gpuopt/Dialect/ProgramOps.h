#ifndef GPUOPT_DIALECT_PROGRAMOPS_H
#define GPUOPT_DIALECT_PROGRAMOPS_H

#include "gpuopt/Dialect/GPUOptDialect.h"

#define GET_OP_CLASSES
#include "gpuopt/Dialect/ProgramOps.h.inc"

namespace gpuopt::attr {
/// Before raising, for `print_code`: the C of a branch's condition, of a loop's header, or of a
/// jump.
inline constexpr llvm::StringLiteral text = "gpuopt.text";
/// On an `scf.for` before raising: its induction variable is minus the counter.
inline constexpr llvm::StringLiteral downward = "gpuopt.downward";
} // namespace gpuopt::attr

#endif
