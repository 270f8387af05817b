// What every collapse does: loops become one, and their statements get one iterator for several.

#ifndef GPUOPT_LIB_SCHEDULE_MERGER_H
#define GPUOPT_LIB_SCHEDULE_MERGER_H

#include "gpuopt/Analysis/Access.h"

namespace gpuopt::scheduling {

/// The iterators that a statement inside the loops gives up.
struct Iterators {
  StatementOp statement;
  /// For each loop, which iterator it is.
  llvm::SmallVector<unsigned> positions;
  /// Rewrites what does not depend on those iterators, and the one that replaces them.
  isl::pw_multi_aff oldFromNew;
  isl::pw_aff number;

  bool moves(const isl::pw_aff &function) const;
  bool moves(const isl::set &set) const;
};

struct Merger {
  Merger(llvm::ArrayRef<LoopOp> loops, llvm::StringRef name, mlir::Location loc);

  mlir::InFlightDiagnostic refuse() const;
  mlir::LogicalResult checkLoops() const;
  /// If there are two loops and the inner one has a data-dependent trip count, that count.
  BoundOp findRaggedLength() const;
  /// Refuses what else would have to be a function of the old iterators.
  mlir::LogicalResult checkIndependent(const Iterators &member, BoundOp except) const;

  /// Fills in `oldFromNew` and `number`. The new iterator takes the place of the first of the old.
  void placeIterator(Iterators &member) const;
  /// Restates all but the body of a statement. Its text gets the old counters from `function`.
  void reschedule(const Iterators &member, const isl::set &points, llvm::StringRef function) const;
  void mergeLoops();

  llvm::ArrayRef<LoopOp> loops;
  llvm::StringRef name;
  mlir::Location loc;
  LoopOp outermost;
  NestOp nest;
};

/// Collapses two loops, of which the inner one runs from 0 to `length`.
mlir::LogicalResult collapseRagged(const Merger &merger, BoundOp length);

/// For an access that loses its guard. Only what the guard allows is on the device, so no copy on
/// the chip may read all that is declared.
void distrustDeclaredSize(mlir::Value array);

} // namespace gpuopt::scheduling

#endif
