#ifndef GPUOPT_RAISE_FINDSTATEMENTS_H
#define GPUOPT_RAISE_FINDSTATEMENTS_H

#include "Evaluator.h"

namespace gpuopt::raising {

/// A branch or a loop whose course depends on data. Within one iteration of the `depth` loops
/// around it, all the code under it sees the same course.
struct Guard {
  bool operator==(const Guard &) const = default;

  unsigned id;
  unsigned depth;
  /// A loop with a `gpuopt.bound`, which domains describe.
  bool isBound = false;
};

/// A statement or a bound, whose body still uses `memref.load` and `memref.store`.
struct Site {
  mlir::Operation *op;
  Scope scope;
  llvm::SmallVector<Guard> bounds;
};

struct Outline {
  Guard addGuard(unsigned depth, bool isBound = false) { return {guardCount++, depth, isBound}; }

  std::vector<Site> sites;
  /// The copies, in statements, of each branch on data that holds a loop.
  llvm::DenseMap<mlir::Region *, Guard> predicates;
  /// Each local variable, with the nest or the loop that it is declared in.
  llvm::MapVector<mlir::Value, mlir::Operation *> variables;
  /// The loops that the source vouches for.
  llvm::SmallVector<LoopOp> parallelLoops;
  unsigned guardCount = 0;
};

/// Moves the code that follows the nest into loops, statements and bounds inside it.
Outline outline(Prologue &prologue);

} // namespace gpuopt::raising

#endif
