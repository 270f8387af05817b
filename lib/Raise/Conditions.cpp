// Turns comparisons and their combinations into isl sets, where the C's fixed-width integers can be
// shown to behave like exact ones.

#include "Evaluator.h"

#include "gpuopt/Analysis/Choice.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace gpuopt::raising {

/// Whether sums of a few such functions fit 64 bits, for ordinary counters and 32-bit parameters.
static bool isModest(const Polynomial &value) {
  constexpr int64_t largestFactor = 1 << 26;
  bool holds = true;
  for (const isl::pw_aff &term : llvm::make_second_range(value.terms))
    term.foreach_piece([&](const isl::set &, const isl::multi_aff &piece) {
      isl::aff function = piece.at(0);
      holds &= function.constant_val().abs().le(Magnitudes::ordinary);
      for (isl_dim_type kind : {isl_dim_param, isl_dim_in, isl_dim_div})
        for (int at : llvm::seq(isl_aff_dim(function.get(), kind)))
          holds &= isl::manage(isl_aff_get_coefficient_val(function.get(), kind, at))
                       .abs()
                       .le(largestFactor);
    });
  return holds;
}

std::optional<Polynomial> Evaluator::comparand(Value value, bool isUnsigned) {
  size_t requirements = prologue.requirementCount();
  std::optional<Polynomial> known = number(value, isUnsigned);
  if (!known || widthOf(value) < 64 || isModest(*known))
    return known;
  prologue.keepRequirements(requirements);
  return prologue.defines(value) ? std::optional(parameter(value, isUnsigned).value) : std::nullopt;
}

/// A loop does not run from a negative start, which an unsigned test takes for a huge number. That
/// holds while the limit is not as huge.
std::optional<Condition> Evaluator::ofNegativeStart(arith::CmpIOp test) {
  bool isInclusive = test.getPredicate() == CmpIPredicate::ule;
  if (!isInclusive && test.getPredicate() != CmpIPredicate::ult)
    return std::nullopt;
  size_t requirements = prologue.requirementCount();
  std::optional<Bits> start = bits(test.getLhs());
  std::optional<isl::pw_aff> first =
      start && !start->isUnsigned ? start->value.affine(prologue) : std::nullopt;
  if (first && !first->lt_set(constant(0))
                    .intersect(scope.where)
                    .intersect_params(prologue.typeRanges())
                    .is_empty()) {
    first = affine(test.getLhs());
    std::optional<Polynomial> limit = first ? comparand(test.getRhs(), true) : std::nullopt;
    std::optional<isl::pw_aff> last = limit ? limit->affine(prologue) : std::nullopt;
    if (last && isModest(Polynomial(*first))) {
      isl::set isNegative = first->lt_set(constant(0));
      llvm::SaveAndRestore restricted(scope.where, scope.where.intersect(isNegative));
      if (fits(*limit, test.getRhs(), false, 2)) {
        isl::set holds =
            (isInclusive ? first->le_set(*last) : first->lt_set(*last)).subtract(isNegative);
        return Condition{holds, holds.complement()};
      }
    }
  }
  prologue.keepRequirements(requirements);
  return std::nullopt;
}

std::optional<Condition> Evaluator::ofComparison(Operation *op) {
  CmpIPredicate predicate = cast<arith::CmpIOp>(op).getPredicate();
  bool isEquality = predicate == CmpIPredicate::eq || predicate == CmpIPredicate::ne;
  if (auto widened = op->getOperand(0).getDefiningOp<arith::ExtUIOp>();
      widened && isEquality && widthOf(widened.getIn()) == 1 && isZeroInteger(op->getOperand(1))) {
    Condition inner = condition(widened.getIn());
    return predicate == CmpIPredicate::ne ? inner : Condition{inner.mayFail, inner.mayHold};
  }
  bool isUnsigned = !isSignedComparison(predicate);
  if (isEquality) {
    size_t requirements = prologue.requirementCount();
    isUnsigned = llvm::any_of(op->getOperands(), [&](Value operand) {
      std::optional<Bits> known = bits(operand);
      return known && known->isUnsigned && !known->isSigned;
    });
    prologue.keepRequirements(requirements);
  }
  // The host can compare any two numbers.
  auto mayBeHuge = [&](Value operand) {
    int64_t literal = getConstantIntValue(operand).value_or(0);
    return widthOf(operand) == 64 &&
           (prologue.isArbitrary(operand) || literal > Magnitudes::ordinary ||
            literal < (isUnsigned ? 0 : -Magnitudes::ordinary));
  };
  if (prologue.defines(op->getResult(0)) && llvm::any_of(op->getOperands(), mayBeHuge))
    return std::nullopt;
  if (isInSpan)
    if (std::optional<Condition> runs = ofNegativeStart(cast<arith::CmpIOp>(op)))
      return runs;
  std::optional<Polynomial> left = comparand(op->getOperand(0), isUnsigned);
  std::optional<Polynomial> right = left ? comparand(op->getOperand(1), isUnsigned) : std::nullopt;
  std::optional<isl::pw_aff> excess = right ? (*left - *right).affine(prologue) : std::nullopt;
  if (!excess)
    return std::nullopt;
  isl::set holds;
  if (isEquality)
    holds =
        predicate == CmpIPredicate::eq ? excess->eq_set(constant(0)) : excess->ne_set(constant(0));
  else if (predicate == CmpIPredicate::slt || predicate == CmpIPredicate::ult)
    holds = excess->lt_set(constant(0));
  else if (predicate == CmpIPredicate::sle || predicate == CmpIPredicate::ule)
    holds = excess->le_set(constant(0));
  else if (predicate == CmpIPredicate::sgt || predicate == CmpIPredicate::ugt)
    holds = excess->gt_set(constant(0));
  else
    holds = excess->ge_set(constant(0));
  return Condition{holds, holds.complement()};
}

std::optional<Condition> Evaluator::conditionOfOp(OpResult result) {
  Operation *op = result.getOwner();
  if (isa<arith::CmpIOp>(op))
    return ofComparison(op);
  auto choose = [](const Condition &test, const Condition &ifTrue, const Condition &ifFalse) {
    auto either = [&](bool outcome) {
      return test.mayHold.intersect(ifTrue.branch(outcome))
          .unite(test.mayFail.intersect(ifFalse.branch(outcome)))
          .coalesce();
    };
    return Condition{either(true), either(false)};
  };
  if (auto choice = asChoice(result)) {
    Condition test = condition(choice->condition);
    auto side = [&](bool branch) {
      llvm::SaveAndRestore restricted(scope.where, scope.where.intersect(test.branch(branch)));
      return condition(choice->taken(branch));
    };
    Condition ifTrue = side(true);
    return choose(test, ifTrue, side(false));
  }
  if (!isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op))
    return std::nullopt;
  Condition left = condition(op->getOperand(0));
  Condition right = condition(op->getOperand(1));
  isl::set all = scope.where.space().universe_set();
  if (isa<arith::AndIOp>(op))
    return choose(left, right, {all.complement(), all});
  if (isa<arith::OrIOp>(op))
    return choose(left, {all, all.complement()}, right);
  return choose(left, {right.mayFail, right.mayHold}, right);
}

Condition Evaluator::condition(Value value) {
  isl::set all = scope.where.space().universe_set();
  if (std::optional<int64_t> literal = getConstantIntValue(value))
    return *literal != 0 ? Condition{all, all.complement()} : Condition{all.complement(), all};
  size_t requirements = prologue.requirementCount();
  std::optional<Condition> result;
  if (isa<OpResult>(value) && --stepsLeft > 0)
    result = conditionOfOp(cast<OpResult>(value));
  if (result && result->mayHold.n_basic_set() <= maxPieces &&
      result->mayFail.n_basic_set() <= maxPieces)
    return *result;
  prologue.keepRequirements(requirements);
  if (!prologue.defines(value))
    return {all, all};
  isl::set holds = parameter(value, true).value.terms.begin()->second.gt_set(constant(0));
  return {holds, holds.complement()};
}

} // namespace gpuopt::raising
