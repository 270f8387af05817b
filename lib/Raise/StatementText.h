// The lines that `print_code` shows for a statement.

#ifndef GPUOPT_RAISE_STATEMENTTEXT_H
#define GPUOPT_RAISE_STATEMENTTEXT_H

#include "mlir/IR/Operation.h"

namespace gpuopt::raising {

using Lines = llvm::SmallVector<std::string>;

/// The assignments in `op`, with the branches, loops and jumps among them.
Lines linesOf(mlir::Operation *op);

/// Puts `lines` under the condition of `branch`, or under its negation.
Lines underBranch(mlir::Operation *branch, bool taken, const Lines &lines);

} // namespace gpuopt::raising

#endif
