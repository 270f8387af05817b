// What the Lua library may ask about a nest's dependences. All may throw isl::exception.

#ifndef GPUOPT_RECIPE_DEPENDENCEQUERIES_H
#define GPUOPT_RECIPE_DEPENDENCEQUERIES_H

#include "Queries.h"

namespace gpuopt::recipe {

/// The dependences with their distances, as recipes/auto/graph.lua lists them.
mlir::Attribute describeDistances(NestOp nest, std::optional<int64_t> around);
/// Names a dependence that `loop` carries, with two iterations that conflict.
mlir::Attribute describeObstacle(LoopOp loop);
mlir::Attribute describeDependences(NestOp nest);
/// How many dependences the present schedule breaks.
mlir::Attribute countViolations(NestOp nest);

} // namespace gpuopt::recipe

#endif
