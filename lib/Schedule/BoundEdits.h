// What the primitives for loops with data-dependent trip counts need to make and read bounds.

#ifndef GPUOPT_LIB_SCHEDULE_BOUNDEDITS_H
#define GPUOPT_LIB_SCHEDULE_BOUNDEDITS_H

#include "gpuopt/Analysis/Access.h"

namespace gpuopt::scheduling {

/// Where the iterator `at` lies between 0 and a bound.
isl::set below(const isl::space &space, unsigned at, BoundOp bound);

/// The first value of the last dimension and the one past its last, as functions of the others.
struct Span {
  isl::pw_aff first, end;
};
/// There is none if `set` skips values in between.
std::optional<Span> spanOfLast(const isl::set &set);

/// Those of `iterators` on which a bound depends.
llvm::SmallVector<mlir::Value> usedBy(BoundOp bound, mlir::ValueRange iterators);

mlir::ValueRange readValues(mlir::OpBuilder &builder, BoundOp bound, mlir::ValueRange iterators);

/// Adds an empty bound after the others, and moves `builder` into it.
BoundOp addBound(mlir::OpBuilder &builder, mlir::Location loc, NestOp nest,
                 const llvm::Twine &wanted, const isl::set &domain);

/// Computes a function of `iterators` inside a statement or a bound. The values of other bounds are
/// read at its start.
mlir::Value emitAt(mlir::OpBuilder &builder, mlir::Location loc, const isl::pw_aff &function,
                   mlir::ValueRange iterators);

} // namespace gpuopt::scheduling

#endif
