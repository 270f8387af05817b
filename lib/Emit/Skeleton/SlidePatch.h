// The launch of a convolution, and the patch of points that each of its threads computes.

#ifndef GPUOPT_EMIT_SKELETON_SLIDEPATCH_H
#define GPUOPT_EMIT_SKELETON_SLIDEPATCH_H

#include "Slide.h"

namespace gpuopt::skeleton {

/// A place within a chunk or a tile. `base` may be null.
struct Place {
  mlir::Value base;
  int64_t offset = 0;
};

class SlidePatch {
protected:
  SlidePatch(Code &code, KernelOp kernel, const Slide &slide, const SlideTile &tile,
             const Scope &host);

  void emitLaunch();
  /// Sets the places of the band to one of the thread's points.
  void visit(int64_t point);
  /// Of the present places, in the first `depth` loops.
  Values coordinates(unsigned depth);
  /// Loads or stores an accumulator, a run of neighbours at a time.
  void move(const Accumulator &accumulator, mlir::ValueRange cells, bool writes);

  Code &code;
  KernelOp kernel;
  const Slide &slide;
  const SlideTile &tile;
  Formulas formulas;
  Values outer;
  mlir::gpu::LaunchOp launch;
  /// The last point along each loop of the band.
  Values lasts;
  /// By level.
  llvm::SmallVector<Chunk> chunks;
  llvm::SmallVector<Place> places;
};

} // namespace gpuopt::skeleton

#endif
