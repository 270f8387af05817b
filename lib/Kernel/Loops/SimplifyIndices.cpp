// Rewrites quotients, remainders and comparisons of indices with what is known of their ranges, so
// that the subscripts of unrolled accesses differ by constants.

#include "Analysis/IndexAlgebra.h"
#include "Analysis/LinearForm.h"
#include "gpuopt/Support/Log.h"

#include <numeric>

namespace gpuopt {
#define GEN_PASS_DEF_SIMPLIFYINDICES
#include "gpuopt/Kernel/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::kernel;

namespace {

/// A division by a positive constant that rounds down, or its remainder.
struct Division {
  int64_t divisor;
  bool isRemainder;
};

std::optional<Division> matchDivision(Operation *op, Ranges &ranges) {
  if (op->getNumOperands() != 2 || op->getNumResults() != 1 ||
      !op->getResult(0).getType().isIndex())
    return std::nullopt;
  int64_t rhs = getConstantIntValue(op->getOperand(1)).value_or(0);
  if (rhs <= 0 || rhs > INT32_MAX)
    return std::nullopt;
  if (isa<arith::DivUIOp, arith::RemUIOp, arith::FloorDivSIOp>(op) ||
      (isa<arith::DivSIOp, arith::RemSIOp>(op) && ranges.of(op->getOperand(0)).low >= 0))
    return Division{rhs, isa<arith::RemUIOp, arith::RemSIOp>(op)};
  if (isa<arith::AndIOp>(op) && llvm::isMask_64(rhs))
    return Division{rhs + 1, true};
  if (isa<arith::ShRSIOp>(op) && rhs < 31)
    return Division{int64_t{1} << rhs, false};
  return std::nullopt;
}

/// The largest factor g of the divisor for which `dividend = g * high + low`, with `0 <= low < g`.
int64_t lowDigit(IndexAlgebra &algebra, const Polynomial &dividend, int64_t divisor) {
  int64_t best = 1;
  for (Term term : dividend.withoutConstant().terms) {
    int64_t factor = std::gcd(divisor, term.coefficient % divisor);
    if (factor > best && algebra.range(dividend.divide(factor).second).within(0, factor - 1))
      best = factor;
  }
  return best;
}

Value simplifyDivision(IndexAlgebra &algebra, Operation *op, Division division) {
  auto [divisor, isRemainder] = division;
  auto [whole, rest] = algebra.of(op->getOperand(0)).divide(divisor);
  KnownRange range = algebra.range(rest);
  if (int64_t quotient = llvm::divideFloorSigned(range.low, divisor);
      range.fits32Bits() && quotient == llvm::divideFloorSigned(range.high, divisor))
    return algebra.emit(isRemainder ? rest.plus(Polynomial(quotient), -divisor)
                                    : whole.plus(Polynomial(quotient)));

  int64_t digit = lowDigit(algebra, rest, divisor);
  auto [high, low] = rest.divide(digit);
  divisor /= digit;
  bool nonNegative = algebra.range(high).low >= 0 ||
                     (whole.terms.empty() && isa<arith::DivUIOp, arith::RemUIOp>(op));
  if (!nonNegative && !llvm::isPowerOf2_64(divisor))
    return nullptr;

  Emitter &emitter = algebra.emitter;
  Value dividend = algebra.emit(high);
  if (isRemainder) {
    Value remainder = nonNegative ? emitter.binary<arith::RemUIOp>(dividend, divisor)
                                  : emitter.binary<arith::AndIOp>(dividend, divisor - 1);
    return algebra.emit(low.plus(algebra.of(remainder), digit));
  }
  Value quotient = nonNegative ? emitter.binary<arith::DivUIOp>(dividend, divisor)
                               : emitter.binary<arith::ShRSIOp>(dividend, llvm::Log2_64(divisor));
  return algebra.emit(whole.plus(algebra.of(quotient)));
}

/// Takes the low bits of the C's counters out of a subscript that it sums in a narrower type. They
/// never carry into the bits that a narrowing changes.
Value simplifyWidening(IndexAlgebra &algebra, arith::IndexCastOp widening) {
  constexpr int64_t largestDigit = 128;
  LinearForm form = LinearForm::of(widening);
  SmallVector<std::pair<Value, int64_t>> terms = form.terms.takeVector();
  Polynomial sum;
  ImplicitLocOpBuilder builder(widening.getLoc(), widening);
  auto cast = [&](Value value, Type type) -> Value {
    builder.setInsertionPointAfterValue(value);
    return value.getType() == type ? value : arith::IndexCastOp::create(builder, type, value);
  };
  for (auto &[term, factor] : terms) {
    auto counter = term.getDefiningOp<arith::IndexCastOp>();
    if (!counter || !counter.getIn().getType().isIndex())
      continue;
    Polynomial whole = algebra.of(counter.getIn());
    int64_t digit = lowDigit(algebra, whole, largestDigit);
    Polynomial low = whole.divide(digit).second;
    if (low.terms.empty())
      continue;
    term = cast(algebra.emit(whole.plus(low, -1)), term.getType());
    sum = sum.plus(low, factor);
  }
  if (sum.terms.empty())
    return nullptr;
  for (auto [term, factor] : terms)
    sum = sum.plus(algebra.of(cast(term, builder.getIndexType())), factor);
  return algebra.emit(sum.plus(Polynomial(form.constant)));
}

KnownRange difference(IndexAlgebra &algebra, Operation *op) {
  return algebra.range(algebra.of(op->getOperand(0)).plus(algebra.of(op->getOperand(1)), -1));
}

std::optional<bool> decide(arith::CmpIPredicate predicate, KnownRange difference) {
  if (predicate >= arith::CmpIPredicate::ult)
    return std::nullopt;
  // A comparison with 0 is constant on each side of 0.
  auto at = [&](int64_t point) {
    int64_t value = std::clamp(point, difference.low, difference.high);
    return arith::applyCmpPredicate(predicate, APInt(64, value), APInt(64, 0));
  };
  return at(-1) == at(0) && at(0) == at(1) ? std::optional(at(0)) : std::nullopt;
}

Value simplify(IndexAlgebra &algebra, Operation *op) {
  if (std::optional<Division> division = matchDivision(op, algebra.ranges))
    return simplifyDivision(algebra, op, *division);
  if (auto cast = dyn_cast<arith::IndexCastOp>(op); cast && cast.getType().isIndex())
    return simplifyWidening(algebra, cast);
  if (!isa<arith::CmpIOp, arith::MinSIOp, arith::MaxSIOp>(op) ||
      !op->getOperand(0).getType().isIndex())
    return nullptr;
  KnownRange range = difference(algebra, op);
  if (auto comparison = dyn_cast<arith::CmpIOp>(op)) {
    std::optional<bool> answer = decide(comparison.getPredicate(), range);
    return answer ? algebra.emitter.constant(*answer ? -1 : 0, comparison.getType()) : nullptr;
  }
  if (range.high <= 0 || range.low >= 0)
    return op->getOperand((range.high <= 0) == isa<arith::MinSIOp>(op) ? 0 : 1);
  return nullptr;
}

struct SimplifyIndices : gpuopt::impl::SimplifyIndicesBase<SimplifyIndices> {
  void runOnOperation() override {
    for (gpu::LaunchOp launch : collect<gpu::LaunchOp>(getOperation())) {
      IndexAlgebra algebra(launch);
      launch.getBody().walk([&](Operation *op) {
        algebra.emitter.setUser(op);
        Value simpler = simplify(algebra, op);
        if (!simpler)
          return;
        assert(simpler.getType() == op->getResult(0).getType());
        logDecision(op->getLoc(), "simplifies this {0}", op->getName());
        op->getResult(0).replaceAllUsesWith(simpler);
      });
    }
    cleanUp(getOperation());
  }
};

} // namespace
