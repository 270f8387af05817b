// The attributes that carry `specialize` from the recipe to the kernels' names.
#ifndef GPUOPT_DIALECT_SPECIALIZATION_H
#define GPUOPT_DIALECT_SPECIALIZATION_H

#include "llvm/ADT/StringRef.h"

namespace gpuopt::attr {

/// On the function: a `{values = {n = 4096}, origin = loc(...)}` for each version, where `values`
/// go by the names in `gpuopt.argument`.
inline constexpr llvm::StringLiteral specializations = "gpuopt.specializations";
/// On a kernel and its launches: a label for the values it was made for, such as `n4096`.
inline constexpr llvm::StringLiteral specialized = "gpuopt.specialized";

} // namespace gpuopt::attr

#endif
