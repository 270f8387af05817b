// Integers and conditions of the IR as functions and sets of the iterators.

#ifndef GPUOPT_LIB_RAISE_EVALUATOR_H
#define GPUOPT_LIB_RAISE_EVALUATOR_H

#include "Polynomial.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace gpuopt::raising {

/// An induction variable is `base + iterator`, or `-iterator`.
struct Counter {
  unsigned dim;
  bool isNegated = false;
  mlir::Value base = nullptr;
};

/// A place in the loops.
struct Scope {
  /// The place outside all loops.
  Scope();
  Scope restrictedTo(const isl::set &set) const;
  unsigned depth() const { return loops.size(); }

  /// The iterations that may get here.
  isl::set where;
  /// What the types of the counters add. It serves proofs, and stays out of the nest.
  isl::set facts;
  llvm::SmallDenseMap<mlir::Value, Counter> counters;
  std::vector<std::string> loops;
};

/// The iterations in which a condition may be true, and those in which it may be false.
struct Condition {
  bool isExact() const { return mayHold.is_disjoint(mayFail); }
  const isl::set &branch(bool taken) const { return taken ? mayHold : mayFail; }

  isl::set mayHold;
  isl::set mayFail;
};

/// Results hold in the scope's iterations, given the requirements that the prologue gains.
class Evaluator {
public:
  Evaluator(Prologue &prologue, Scope scope) : prologue(prologue), scope(std::move(scope)) {}

  std::optional<Polynomial> number(mlir::Value value, bool isUnsigned = false);
  std::optional<isl::pw_aff> affine(mlir::Value value, bool isUnsigned = false);
  /// Addresses wrap as 64-bit integers do, so a subscript needs no proof that it fits.
  std::optional<Polynomial> subscript(mlir::Value value);
  Condition condition(mlir::Value value);
  /// A number with no constant so large that comparisons with it could overflow.
  std::optional<Polynomial> comparand(mlir::Value value, bool isUnsigned);
  /// The span that a loop states.
  std::optional<Polynomial> span(mlir::Value value);

private:
  /// Functions and sets with more pieces cost isl more than they are worth.
  static constexpr unsigned maxPieces = 16;

  /// A polynomial that is congruent to an integer, and may equal one of its readings.
  struct Bits {
    Polynomial value;
    bool isSigned = false;
    bool isUnsigned = false;
  };

  std::optional<Bits> bits(mlir::Value value);
  std::optional<Bits> ofOp(mlir::OpResult result);
  std::optional<Bits> ofArithmetic(mlir::Operation *op);
  std::optional<Bits> ofCast(mlir::Operation *op);
  std::optional<Bits> ofDivision(mlir::Operation *op);
  std::optional<Bits> ofExtremum(mlir::Operation *op);
  std::optional<Bits> ofChoice(mlir::Value test, mlir::Value ifTrue, mlir::Value ifFalse);
  std::optional<Bits> ofMask(mlir::Operation *op);
  std::optional<Polynomial> lowWord(mlir::Value value);
  std::optional<Condition> conditionOfOp(mlir::OpResult result);
  std::optional<Condition> ofComparison(mlir::Operation *op);
  std::optional<Condition> ofNegativeStart(mlir::arith::CmpIOp test);

  /// `typicalSize` is how large parameters must be able to get under a requirement.
  std::optional<Polynomial> exact(mlir::Value value, bool isUnsigned, int64_t typicalSize);
  bool fits(const Polynomial &value, mlir::Value of, bool isUnsigned, int64_t typicalSize);
  bool requireToFit(const Polynomial &value, Interval range, mlir::Location loc);
  Bits parameter(mlir::Value value, bool isUnsigned);
  isl::pw_aff constant(int64_t value) const { return poly::constant(scope.where.space(), value); }

  Prologue &prologue;
  Scope scope;
  bool isInSpan = false;
  /// Shared subexpressions are visited again, so the work needs a limit.
  int stepsLeft = 1000;
};

bool isSignedComparison(mlir::arith::CmpIPredicate predicate);

/// A value of the prologue as a function of the parameters.
isl::pw_aff evaluateInvariant(Prologue &prologue, mlir::Value value);

} // namespace gpuopt::raising

#endif
