// The edits of a nest that commands are made of. Each checks its arguments first, and on failure
// reports at `loc` and leaves the IR as it was. None judges dependences: a schedule may pass
// through illegal states. All may throw isl::exception.

#ifndef GPUOPT_SCHEDULE_PRIMITIVES_H
#define GPUOPT_SCHEDULE_PRIMITIVES_H

#include "gpuopt/Analysis/Nest.h"

namespace gpuopt::scheduling {

struct Tiling {
  /// 0 makes one tile of the whole loop.
  int64_t size = 1;
  llvm::StringRef control;
  /// The control index is the beginning of a tile, and not its number.
  bool strided = false;
  /// The control loop goes inside the tile loop, which then counts from 0.
  bool controlInside = false;
  /// Enclosing loops whose indices have no say in where the first tile begins.
  llvm::ArrayRef<LoopOp> across;
  /// Tiles begin at multiples of the size, and not at the lower bound.
  bool aligned = false;
};

/// Strip-mines `loop`, which becomes the tile loop.
mlir::LogicalResult tile(LoopOp loop, const Tiling &tiling, mlir::Location loc);

/// Puts `order` outermost around `statement`, distributing what stands in the way.
mlir::LogicalResult reorder(StatementOp statement, llvm::ArrayRef<LoopOp> order,
                            mlir::Location loc);

/// Replaces the indices at the depths of `loops` by a one-to-one `function` of them.
mlir::LogicalResult reindex(llvm::ArrayRef<StatementOp> statements, llvm::ArrayRef<LoopOp> loops,
                            llvm::StringRef function, mlir::Location loc);

/// Makes the index of `loop` begin at `start`.
mlir::LogicalResult rebase(LoopOp loop, int64_t start, mlir::Location loc);

mlir::LogicalResult rename(LoopOp loop, llvm::StringRef name, mlir::Location loc);

/// Merges the loops around `statements` that are as deep as `loop`.
mlir::LogicalResult fuse(llvm::ArrayRef<StatementOp> statements, LoopOp loop, mlir::Location loc);

/// Gives each of `statements` a copy of `loop`.
mlir::LogicalResult distribute(llvm::ArrayRef<StatementOp> statements, LoopOp loop,
                               mlir::Location loc);

/// Moves the iterations that fail `condition` to new statements, numbered from `firstNumber`.
mlir::LogicalResult split(LoopOp loop, llvm::StringRef condition, int64_t firstNumber,
                          mlir::Location loc);

/// Likewise for the first `count` iterations, or the last if it is negative.
mlir::LogicalResult peel(LoopOp loop, int64_t count, int64_t firstNumber, mlir::Location loc);

/// Gives each iteration of `loop` its own copy of `array`. New statements, numbered from
/// `firstNumber`, copy the values that enter and leave the loop. The schedule must be legal, and
/// becomes the original order.
mlir::LogicalResult privatize(LoopOp loop, llvm::StringRef array, int64_t firstNumber,
                              mlir::Location loc);

/// Repeats the body `factor` times, 0 meaning fully. With `mayJam` the copies go inside inner
/// loops.
mlir::LogicalResult unroll(LoopOp loop, int64_t factor, bool mayJam, mlir::Location loc);

mlir::LogicalResult vectorize(LoopOp loop, mlir::Location loc);
mlir::LogicalResult pipeline(LoopOp loop, int64_t stages, mlir::Location loc);

/// Asks that `blocks` blocks of a kernel fit on one multiprocessor.
mlir::LogicalResult boundLaunch(NestOp nest, mlir::StringAttr kernel, int64_t blocks,
                                mlir::Location loc);

struct MappedLoop {
  LoopOp loop;
  HardwareDim dim;
  int64_t position;
};

/// Maps loops around `statement`, and their namesakes under the same outermost loop. With
/// `staysInBlocks`, threads go only to namesakes that run in blocks, if the statement does.
mlir::LogicalResult map(StatementOp statement, llvm::StringRef kernel,
                        llvm::ArrayRef<MappedLoop> loops, mlir::Location loc,
                        bool staysInBlocks = false);

mlir::LogicalResult stage(LoopOp loop, StageAttr request);
/// A stage that keeps `length` elements along the dimension whose subscript depends on data.
mlir::LogicalResult stageWindow(LoopOp loop, StageAttr request, int64_t length);

mlir::LogicalResult place(NestOp nest, llvm::StringRef array, Placement placement,
                          bool linearFilter, mlir::Location loc);

/// Waives the dependences between updates that `loop` carries.
mlir::LogicalResult reduce(LoopOp loop, Combining combining, mlir::Location loc);
/// Waives the dependences through indirect subscripts that `loop` carries.
mlir::LogicalResult assumeParallel(LoopOp loop, mlir::Location loc);

/// Adds `condition` to the nest's context, and has the host check it.
mlir::LogicalResult assume(NestOp nest, llvm::StringRef condition, mlir::Location loc);

/// Asks for a version for these values of the function's integer parameters.
mlir::LogicalResult specialize(NestOp nest,
                               llvm::ArrayRef<std::pair<llvm::StringRef, int64_t>> values,
                               mlir::Location loc);

/// States how many elements a pointer parameter has. Other names are ignored.
mlir::LogicalResult declareSize(NestOp nest, llvm::StringRef array, llvm::StringRef elements,
                                mlir::Location loc);

} // namespace gpuopt::scheduling

#endif
