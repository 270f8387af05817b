// Questions about, and edits of, the ops inside the statements of a planned nest.

#ifndef GPUOPT_PLAN_BODYEDITS_H
#define GPUOPT_PLAN_BODYEDITS_H

#include "gpuopt/Analysis/Access.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace gpuopt {

/// The operands of `op`, and what its regions use from outside.
llvm::SmallVector<mlir::Value> inputsOf(mlir::Operation *op);

/// Copies the ops that compute `value` from what `mapping` has and from the host's values.
mlir::Value recompute(mlir::OpBuilder &builder, mlir::Value value, mlir::IRMapping &mapping);

/// Gives a statement a further block argument, which has the value of `function`.
mlir::Value addArgument(StatementOp statement, const isl::pw_aff &function);

/// Lets `read` run only if `condition` holds, and yield zero otherwise.
void guardRead(LoadOp read, mlir::Value condition);

/// An i1: whether the first subscript of `read` lies within the declared size.
mlir::Value isWithinDeclaredSize(mlir::ImplicitLocOpBuilder &builder, const Access &read);

/// Lets `read` run only within the declared size, and a copy of it beyond. It can then be pointed
/// at a buffer that holds the declared part.
void readArrayBeyondSize(Access &read);

/// Runs both branches, and selects the results.
void replaceBySelects(mlir::scf::IfOp choice);

} // namespace gpuopt

#endif
