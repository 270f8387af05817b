// Brings the many ways in which C spells an update into the few that `markUpdates` matches.

#ifndef GPUOPT_LIB_RAISE_UPDATEFORMS_H
#define GPUOPT_LIB_RAISE_UPDATEFORMS_H

#include "gpuopt/Dialect/NestOps.h"

namespace gpuopt::raising {

template <typename AccessOp>
bool isSameElement(LoadOp load, AccessOp other) {
  return load.getArray() == other.getArray() && load.getSubscripts() == other.getSubscripts() &&
         load.getIndirectDims() == other.getIndirectDims() &&
         llvm::equal(load.getIndirect(), other.getIndirect());
}

/// Keeps every result, and reads no element that the C would not read.
void normalizeUpdates(StatementOp statement);

} // namespace gpuopt::raising

#endif
