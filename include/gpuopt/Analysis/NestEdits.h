// What scheduling and planning both add to a nest, or take out of it.

#ifndef GPUOPT_ANALYSIS_NESTEDITS_H
#define GPUOPT_ANALYSIS_NESTEDITS_H

#include "gpuopt/Analysis/Arrays.h"
#include "gpuopt/Analysis/Dimensions.h"
#include "gpuopt/Polyhedral/ExprEmitter.h"

namespace gpuopt {

/// Gives a new statement or bound its body, with `count` iterators, and moves `builder` into that.
void addBody(mlir::OpBuilder &builder, mlir::Operation *op, unsigned count);

LoadOp addLoad(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value array,
               const isl::pw_multi_aff &subscripts);
StoreOp addStore(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value value, mlir::Value array,
                 const isl::pw_multi_aff &subscripts);

/// Adds a temporary before `nest`. `sizes` are those of the last of its `rank` dimensions.
TemporaryOp addTemporary(NestOp nest, mlir::Location loc, const llvm::Twine &name, unsigned rank,
                         mlir::Type element, mlir::ValueRange sizes = {});

/// Emits functions of the parameters of `nest`, within its context unless more or less is `known`.
poly::ExprEmitter parameterEmitter(mlir::OpBuilder &builder, mlir::Location loc, NestOp nest,
                                   std::optional<isl::set> known = std::nullopt);

void eraseDeadOps(StatementOp statement);
/// Erases the loops at or under `node` that hold no statement.
void eraseEmptyLoops(mlir::Operation *node);

} // namespace gpuopt

#endif
