// Branches that the compiler adds for operands that ordinary data does not have.

#ifndef GPUOPT_DIALECT_RAREBRANCH_H
#define GPUOPT_DIALECT_RAREBRANCH_H

#include "gpuopt/Dialect/GPUOptDialect.h"

namespace gpuopt {

/// The mark is on the `scf.yield`, with which it stays when a fold swaps the two branches.
inline bool isRare(mlir::Region &branch) {
  return !branch.empty() && branch.front().getTerminator()->hasAttr(attr::rare);
}

} // namespace gpuopt

#endif
