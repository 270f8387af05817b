#ifndef GPUOPT_EMIT_SKELETON_SLIDE_H
#define GPUOPT_EMIT_SKELETON_SLIDE_H

#include "Code.h"
#include "gpuopt/Skeleton/Slide.h"

namespace gpuopt::skeleton {

/// The part of a loop that one filling of the buffers serves.
struct Chunk {
  mlir::Value first, count;
  /// The room that the buffers have for it.
  int64_t most;
  /// The last iteration of a loop over points, which a tile may reach beyond.
  mlir::Value last = nullptr;
};

/// Has the block copy an image to `memory`, without waiting. `chunks` are by level, and hold the
/// outer indices too.
void emitFill(Code &code, Formulas &formulas, const Image &image, const Buffer &buffer,
              mlir::Value memory, llvm::ArrayRef<Chunk> chunks, unsigned outerDepth,
              mlir::Value thread, int64_t threads);

mlir::LogicalResult emitSlide(Code &code, KernelOp kernel, LoopOp loop, const Scope &host);

} // namespace gpuopt::skeleton

#endif
