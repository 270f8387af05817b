// Edits of a statement's body that show what one iteration takes from another.

#ifndef GPUOPT_LIB_SCHEDULE_CARRY_H
#define GPUOPT_LIB_SCHEDULE_CARRY_H

#include "gpuopt/Analysis/Access.h"

namespace gpuopt::scheduling {

/// The indices of the loops outside `loop`, as a function of the iterators of a statement in it.
isl::pw_multi_aff indicesOutside(LoopOp loop, StatementOp statement);

/// Relates each iteration of a statement to the earlier ones in the same run of `loop`.
isl::map earlierIterations(LoopOp loop, StatementOp statement);

/// Whether a statement can tell these iterations from its others without a data-dependent trip
/// count.
bool canTest(StatementOp statement, const isl::set &iterations);

/// Whether the iteration that `builder` is in belongs to `iterations`.
mlir::Value emitTest(mlir::OpBuilder &builder, mlir::Location loc, const isl::set &iterations);

/// The value there of a function of the iterators.
mlir::Value emitIndex(mlir::OpBuilder &builder, mlir::Location loc, const isl::pw_aff &function);

/// Replaces each load of what the same iteration has just stored.
void forwardStores(StatementOp statement);

/// Where a temporary only holds what another had earlier in the iteration, and still has, its loads
/// take that one.
void forwardCopies(LoopOp loop);

/// Lets a new temporary carry what each iteration stores and the next one loads, as in
/// `a[i] += a[i - 1]`. Returns the temporaries.
llvm::SmallVector<mlir::Operation *> carryInTemporaries(LoopOp loop, StatementOp statement);

} // namespace gpuopt::scheduling

#endif
