// Cuts a statement down to some of its assignments.

#ifndef GPUOPT_LIB_SCHEDULE_SLICE_H
#define GPUOPT_LIB_SCHEDULE_SLICE_H

#include "gpuopt/Analysis/Access.h"

namespace gpuopt::scheduling {

/// Whether its loads and stores are all its effects.
bool canBeSliced(StatementOp statement);

/// Drops the stores to other arrays than those that `isKept` accepts, and what only they needed.
void keepStores(StatementOp statement, llvm::function_ref<bool(mlir::Value)> isKept);

} // namespace gpuopt::scheduling

#endif
