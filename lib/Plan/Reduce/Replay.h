// Where the order of a minimum's or maximum's terms turns out to matter, the thread that holds the
// result computes the terms again, and applies the C's own update in the C's order.
//
// Nothing before a NaN has an effect, so the replay takes the last 1, 2, 4, ... iterations of the
// outermost loop until it meets one. A tie of zeros takes all the terms.

#ifndef GPUOPT_PLAN_REDUCE_REPLAY_H
#define GPUOPT_PLAN_REDUCE_REPLAY_H

#include "Reductions.h"

namespace gpuopt {

class Replay {
public:
  /// Keeps what computes the terms, so it precedes their lowering. Returns null if they cannot be
  /// computed again: if their inputs are gone by then, or their number is loaded.
  static std::unique_ptr<Replay> prepare(const KernelShape &shape, const Reduction &reduction);

  /// Emits the replay of one tuple into the statement at `builder`, which passes that tuple on to
  /// `element`. Returns the element's next value. `hasNaN` may be null.
  mlir::Value emit(mlir::OpBuilder &builder, mlir::Location loc, const isl::pw_multi_aff &element,
                   mlir::Value old, mlir::Value hasNaN) const;

private:
  friend class ReplayEmitter;

  NestOp nest;
  mlir::Value array;
  UpdateAttr update;
  /// Copies of the statements, with only their updates of `array`.
  llvm::SmallVector<mlir::OwningOpRef<StatementOp>> slices;
  /// The indices in which all terms of one tuple agree.
  llvm::SmallVector<unsigned> sharedDims;
};

} // namespace gpuopt

#endif
