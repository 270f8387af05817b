// In a planned nest the dimensions of a statement's domain are the indices of the loops around it,
// so its schedule is the identity. These helpers edit and make such statements.

#ifndef GPUOPT_PLAN_INDEXSPACE_H
#define GPUOPT_PLAN_INDEXSPACE_H

#include "gpuopt/Analysis/NestEdits.h"

namespace gpuopt {

/// Re-expresses a statement on the set `points`, which `oldFromNew` maps onto its present domain.
void reindex(StatementOp statement, const isl::pw_multi_aff &oldFromNew, const isl::set &points);
/// The C's counters as a function of the indices. Statements that lowering makes have none.
std::optional<isl::pw_multi_aff> iteratorsOf(StatementOp statement);
void setIterators(StatementOp statement, const isl::pw_multi_aff &iterators);

/// The text of a domain, without redundant constraints.
std::string printSimplified(const isl::set &domain);

/// The children of a loop, a kernel or a nest.
llvm::SmallVector<mlir::Operation *> childrenOf(mlir::Operation *node);
void replaceByChildren(LoopOp loop);
/// The constant that bounds the index of a normalized loop.
std::optional<int64_t> extentOf(LoopOp loop);

/// These two leave `builder` inside what they make.
LoopOp addLoop(mlir::OpBuilder &builder, mlir::Location loc, const llvm::Twine &name,
               std::optional<int64_t> extent);
StatementOp addStatement(mlir::OpBuilder &builder, mlir::Location loc, const isl::set &domain,
                         const llvm::Twine &text);

} // namespace gpuopt

#endif
