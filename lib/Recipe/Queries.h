// What the Lua library may ask about a nest. Answers are attributes, which become Lua tables.
// All may throw isl::exception.

#ifndef GPUOPT_LIB_RECIPE_QUERIES_H
#define GPUOPT_LIB_RECIPE_QUERIES_H

#include "gpuopt/Dialect/NestOps.h"
#include "gpuopt/Recipe/Recipe.h"

namespace gpuopt::recipe {

/// Statements and loops refer to one another by position, from 1.
using Positions = llvm::DenseMap<mlir::Operation *, int64_t>;

/// The outermost loop around a statement, or the whole nest if there is no such loop.
mlir::Operation *scopeOf(NestOp nest, std::optional<int64_t> number);

/// The `loops` and the `statements`, as `nest.summary` in recipes/core/statements.lua lists them.
/// `around`, the number of a statement, limits them to its outermost loop.
mlir::Attribute describeNest(NestOp nest, bool isDetailed, std::optional<int64_t> around);
/// A table for each load and store, with the loops that run along each of its dimensions.
mlir::Attribute describeAccesses(StatementOp statement);
/// The step of a loop, and its bounds and length where they are constants.
mlir::Attribute describeRange(LoopOp loop);

/// A copy of the nest's module, without its other regions.
mlir::OwningOpRef<mlir::ModuleOp> copyAlone(NestOp nest);

/// The text of `print_code`. Once loops are mapped it shows the planned nest, if there is one.
mlir::Attribute renderCode(NestOp nest, std::optional<int64_t> statement,
                           const RecipeOptions &options);

} // namespace gpuopt::recipe

#endif
