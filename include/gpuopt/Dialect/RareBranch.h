// Branches that the compiler adds for operands that ordinary data does not have.

#ifndef GPUOPT_DIALECT_RAREBRANCH_H
#define GPUOPT_DIALECT_RAREBRANCH_H

#include "mlir/IR/Operation.h"

namespace gpuopt {

namespace attr {
/// On the `scf.yield` of such a branch, with which it stays when a fold swaps the two branches.
inline constexpr llvm::StringLiteral rare = "gpuopt.rare";
} // namespace attr

inline bool isRare(mlir::Region &branch) {
  return !branch.empty() && branch.front().getTerminator()->hasAttr(attr::rare);
}

} // namespace gpuopt

#endif
