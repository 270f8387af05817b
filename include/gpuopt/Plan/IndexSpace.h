// In a planned nest the dimensions of a statement's domain are the indices of the loops around it,
// so its schedule is the identity. These helpers edit and make such statements.

#ifndef GPUOPT_PLAN_INDEXSPACE_H
#define GPUOPT_PLAN_INDEXSPACE_H

#include "gpuopt/Analysis/Access.h"

namespace gpuopt {

/// Re-expresses a statement on the set `points`, which `oldFromNew` maps onto its present domain.
void reindex(StatementOp statement, const isl::pw_multi_aff &oldFromNew, const isl::set &points);
/// The C's counters as a function of the indices. Statements that lowering makes have none.
std::optional<isl::pw_multi_aff> iteratorsOf(StatementOp statement);
void setIterators(StatementOp statement, const isl::pw_multi_aff &iterators);

/// The text of a domain, without redundant constraints.
std::string printSimplified(const isl::set &domain);

/// The first `count` dimensions of `space`, as functions on it.
llvm::SmallVector<isl::pw_aff> leadingDims(const isl::space &space, unsigned count);
/// A function of the first dimensions of `space`, as a function on all of it.
isl::pw_aff widen(const isl::pw_aff &function, const isl::space &space);
/// `set` with free dimensions appended, up to `rank`.
isl::set widen(const isl::set &set, unsigned rank);
/// Lets the dimensions `dims` take any value.
isl::set eliminate(isl::set set, llvm::ArrayRef<unsigned> dims);
/// The part of `set` where dimension `dim` lies in `[0, extent)`.
isl::set confine(const isl::set &set, unsigned dim, int64_t extent);
bool involvesDim(const isl::pw_multi_aff &function, unsigned dim);
bool involvesParameter(const isl::set &set, llvm::StringRef name);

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

LoadOp addLoad(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value array,
               const isl::pw_multi_aff &subscripts);
StoreOp addStore(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value value, mlir::Value array,
                 const isl::pw_multi_aff &subscripts);

mlir::Type elementTypeOf(mlir::Value array);
int64_t elementBytesOf(mlir::Value array);

} // namespace gpuopt

#endif
