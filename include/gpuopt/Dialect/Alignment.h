#ifndef GPUOPT_DIALECT_ALIGNMENT_H
#define GPUOPT_DIALECT_ALIGNMENT_H

#include "llvm/ADT/StringRef.h"

namespace gpuopt {

/// On a `gpuopt.array` whose elements are aligned to less than their type is: the power of two that
/// divides their addresses.
inline constexpr llvm::StringLiteral alignmentAttr = "gpuopt.align";

} // namespace gpuopt

#endif
