// What the source says of its statements.

#ifndef GPUOPT_C_MARKS_H
#define GPUOPT_C_MARKS_H

#include "llvm/ADT/StringRef.h"

namespace gpuopt::c {

/// On an `scf.for`: its data-dependent writes do not collide.
inline constexpr llvm::StringLiteral parallelName = "c.parallel";

} // namespace gpuopt::c

#endif
