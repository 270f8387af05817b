// What the automatic scheduler asks about a nest. All may throw isl::exception.

#ifndef GPUOPT_LIB_RECIPE_SURVEY_H
#define GPUOPT_LIB_RECIPE_SURVEY_H

#include "gpuopt/Dialect/NestOps.h"

namespace gpuopt::recipe {

/// The `loops`, the `statements` with their accesses, and the `dependences` with their distances,
/// as recipes/auto/graph.lua lists them. They refer to one another by position, from 1.
mlir::Attribute survey(NestOp nest);

/// Names a dependence that `loop` carries, with two iterations that conflict.
mlir::Attribute describeObstacle(LoopOp loop);

} // namespace gpuopt::recipe

#endif
