// Cuts a statement down to some of its assignments.

#ifndef GPUOPT_LIB_SCHEDULE_SLICESTATEMENT_H
#define GPUOPT_LIB_SCHEDULE_SLICESTATEMENT_H

#include "gpuopt/Analysis/Access.h"

namespace gpuopt::scheduling {

/// Whether its loads and stores are all its effects.
bool canBeSliced(StatementOp statement);

/// Drops the stores that `isKept` does not accept, and what only they needed.
void keepStores(StatementOp statement, llvm::function_ref<bool(const Access &)> isKept);

} // namespace gpuopt::scheduling

#endif
