// The steps that plan a scheduled nest, in their order. Passes.td describes each.

#ifndef GPUOPT_PLAN_STEPS_H
#define GPUOPT_PLAN_STEPS_H

#include "gpuopt/Dialect/NestOps.h"

namespace gpuopt {

/// `root` is a nest, or a new loop among its host loops.
mlir::LogicalResult normalizeLoops(mlir::Operation *root);
mlir::LogicalResult formKernels(mlir::Operation *root);

mlir::LogicalResult lowerReductions(NestOp nest);
mlir::LogicalResult stageWindows(NestOp nest);
mlir::LogicalResult materializeStages(NestOp nest);
mlir::LogicalResult pipelineCopies(NestOp nest);
mlir::LogicalResult contractTemporaries(NestOp nest);
mlir::LogicalResult padTiles(NestOp nest);
mlir::LogicalResult placeBarriers(NestOp nest);
mlir::LogicalResult arrangeBuffers(NestOp nest);

} // namespace gpuopt

#endif
