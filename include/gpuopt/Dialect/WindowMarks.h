// The attributes by which the stages agree about windows: shared copies that data places.

#ifndef GPUOPT_DIALECT_WINDOWMARKS_H
#define GPUOPT_DIALECT_WINDOWMARKS_H

#include "llvm/ADT/StringRef.h"

namespace gpuopt::attr {

/// On a `gpuopt.array`: its shared stages serve indirect reads from windows of this many elements.
inline constexpr llvm::StringLiteral window = "gpuopt.window";
/// On an `scf.if` whose condition is a register: both branches are right if it is true.
inline constexpr llvm::StringLiteral shortcut = "gpuopt.shortcut";
/// On a `memref.alloca`: it belongs in local memory, so no loop is unrolled for its sake.
inline constexpr llvm::StringLiteral spill = "gpuopt.spill";
/// On a floating-point op: it rounds as IEEE 754 says, and is neither contracted nor regrouped.
inline constexpr llvm::StringLiteral exact = "gpuopt.exact";
/// On an `f32` `math.fma` of a floor: the second factor is the unit in the last place of the
/// result, and the addend is a multiple of it.
inline constexpr llvm::StringLiteral lastPlace = "gpuopt.last_place";

} // namespace gpuopt::attr

#endif
