// What the Lua library may ask about a nest. Answers are attributes, which become Lua tables.
// All may throw isl::exception.

#ifndef GPUOPT_LIB_RECIPE_QUERIES_H
#define GPUOPT_LIB_RECIPE_QUERIES_H

#include "gpuopt/Dialect/NestOps.h"
#include "gpuopt/Recipe/Recipe.h"

namespace gpuopt::recipe {

/// The `loops` and the `statements`, as `nest.summary` in recipes/core/nest.lua lists them.
/// `around`, the number of a statement, limits this and the next to its outermost loop.
mlir::Attribute describeNest(NestOp nest, bool isDetailed, std::optional<int64_t> around);
/// The dependences with their distances, as recipes/auto/graph.lua lists them.
mlir::Attribute describeDistances(NestOp nest, std::optional<int64_t> around);
/// Names a dependence that `loop` carries, with two iterations that conflict.
mlir::Attribute describeObstacle(LoopOp loop);
/// A table for each load and store, with the loops that run along each of its dimensions.
mlir::Attribute describeAccesses(StatementOp statement);
/// The step of a loop, and its bounds and length where they are constants.
mlir::Attribute describeRange(LoopOp loop);
mlir::Attribute describeDependences(NestOp nest);
/// How many dependences the present schedule breaks.
mlir::Attribute countViolations(NestOp nest);

/// A copy of the nest's module, without its other regions.
mlir::OwningOpRef<mlir::ModuleOp> copyAlone(NestOp nest);

/// The text of `print_code`. Once loops are mapped it shows the planned nest, if there is one.
mlir::Attribute renderCode(NestOp nest, std::optional<int64_t> statement,
                           const RecipeOptions &options);

} // namespace gpuopt::recipe

#endif
