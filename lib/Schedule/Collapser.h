// A product of run-time extents is not affine, so a collapsed loop cannot be one more function of
// a statement's iterators. The statements get a new iterator instead, whose digits are the old
// ones, and the arrays get views in which it is a plain subscript.

#ifndef GPUOPT_LIB_SCHEDULE_COLLAPSER_H
#define GPUOPT_LIB_SCHEDULE_COLLAPSER_H

#include "Merger.h"
#include "gpuopt/Analysis/Collapsed.h"

namespace gpuopt::scheduling {

/// One `collapse`: first the checks, which only fill in the plan, and then the edits.
class Collapser : Merger {
public:
  explicit Collapser(const Merger &merger) : Merger(merger), prologue(nest) {}
  mlir::LogicalResult run();

private:
  /// The values `first + step * digit`, where `first` is a function of the parameters.
  struct Progression {
    isl::pw_aff first;
    int64_t step;
  };

  /// One of the loops. `extent` is a function of the parameters, and `size` is its value.
  struct Digit {
    LoopOp loop;
    Progression index;
    isl::pw_aff extent;
    mlir::Value size;
  };

  /// A statement inside the loops.
  struct Member : Iterators {
    /// For each digit, the values of its iterator.
    llvm::SmallVector<Progression> counters;
  };

  /// A subscript that is `first` plus a multiple of each digit.
  struct Sweep {
    unsigned dim;
    isl::pw_aff first;
    llvm::SmallVector<int64_t> steps;
    bool operator==(const Sweep &other) const;
  };

  /// What becomes of an access.
  struct Reference {
    Access access;
    const Member *member;
    llvm::SmallVector<isl::pw_aff> subscripts;
    /// Where the access runs.
    isl::set guard;
    /// The subscripts that change with the digits. A view absorbs them if all are sweeps, and
    /// otherwise they become indirect.
    llvm::SmallVector<unsigned> movingDims;
    llvm::SmallVector<Sweep, 4> sweeps;

    bool needsView() const { return !sweeps.empty(); }
  };

  bool usesBound(const isl::pw_aff &function) const;

  // Collapse.cpp
  mlir::LogicalResult addDigit(LoopOp loop);
  mlir::LogicalResult addMember(StatementOp statement);
  mlir::LogicalResult checkRectangular(StatementOp statement) const;
  isl::pw_aff addCount();
  void rewrite(const Member &member, const isl::pw_aff &count);
  void replaceIterators(const Member &member);

  // CollapseArrays.cpp
  void addReference(const Access &access, const Member &member);
  std::optional<Sweep> sweepOf(const Reference &reference, unsigned dim) const;
  mlir::LogicalResult check(const Reference &reference) const;
  mlir::LogicalResult checkOneToOne(const Reference &reference) const;
  void rewrite(const Reference &reference);
  mlir::Value addView(const Reference &reference);
  mlir::Value addTemporary(const Reference &reference);

  /// These give values of the prologue, and reuse an op that is there already.
  mlir::Value emit(const isl::pw_aff &function);
  mlir::Value constant(int64_t value);
  mlir::Value plus(mlir::Value left, mlir::Value right);
  mlir::Value times(mlir::Value left, mlir::Value right);
  /// A size that is positive also when the loops are empty, so that dividing by it is always safe.
  mlir::Value asDivisor(mlir::Value size);

  mlir::OpBuilder prologue;
  std::vector<Digit> digits;
  std::vector<Member> members;
  std::vector<Reference> references;
  llvm::DenseMap<mlir::Value, mlir::Value> temporaries;
};

/// The first value of the prologue that is computed just as `value` is.
mlir::Value earliestEqual(mlir::Value value);

/// The coefficients of a function that is one affine expression without divisions.
std::optional<llvm::SmallVector<int64_t>> coefficientsOf(const isl::pw_aff &function);
/// A function's value where all its inputs are 0, as a function of the parameters.
isl::pw_aff atOrigin(const isl::pw_aff &function);

} // namespace gpuopt::scheduling

#endif
