// The steps that plan a scheduled nest, in their order. Passes.td describes each.

#ifndef GPUOPT_PLAN_STEPS_H
#define GPUOPT_PLAN_STEPS_H

#include "gpuopt/Dialect/NestOps.h"

namespace gpuopt {

/// On a register buffer: no value in it outlives an iteration of the loops above this depth.
inline constexpr llvm::StringLiteral lifetimeAttr = "gpuopt.lifetime";
/// On a shared buffer: the `swizzle` and the `pack` of its stage.
inline constexpr llvm::StringLiteral swizzleAttr = "gpuopt.swizzle";
inline constexpr llvm::StringLiteral packAttr = "gpuopt.pack";
/// On a buffer of a window. It is named after its array but partly filled, so no stage copies it.
inline constexpr llvm::StringLiteral recordsAttr = "gpuopt.records";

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
