#include "gpuopt/Analysis/Sizes.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace gpuopt {

SizeProduct SizeProduct::operator*(const SizeProduct &other) const {
  SizeProduct product;
  std::ranges::merge(names, other.names, std::back_inserter(product.names));
  return product;
}

std::strong_ordering SizeProduct::operator<=>(const SizeProduct &other) const {
  return names.size() != other.names.size() ? names.size() <=> other.names.size()
                                            : other.names <=> names;
}

size_t degreeOf(const SizePolynomial &polynomial) {
  return polynomial.terms.empty() ? 0 : polynomial.terms.back().monomial.names.size();
}

std::optional<int> signOf(const SizePolynomial &polynomial) {
  if (polynomial.terms.empty())
    return 0;
  bool isPositive = polynomial.terms.back().coefficient > 0;
  for (const auto &[product, coefficient] : polynomial.terms)
    if (product.names.size() == degreeOf(polynomial) && (coefficient > 0) != isPositive)
      return std::nullopt;
  return isPositive ? 1 : -1;
}

std::pair<SizePolynomial, SizePolynomial> longDivide(SizePolynomial dividend,
                                                     const SizePolynomial &divisor) {
  assert(signOf(divisor) == 1);
  const auto &[lead, leadCoefficient] = divisor.terms.back();
  SizePolynomial quotient, remainder;
  while (!dividend.terms.empty()) {
    auto [product, coefficient] = dividend.terms.back();
    if (coefficient % leadCoefficient != 0 || !std::ranges::includes(product.names, lead.names)) {
      remainder = remainder + SizePolynomial(product, coefficient);
      dividend.terms.pop_back();
      continue;
    }
    SizeProduct factors;
    std::ranges::set_difference(product.names, lead.names, std::back_inserter(factors.names));
    SizePolynomial step(factors, coefficient / leadCoefficient);
    quotient = quotient + step;
    dividend = dividend - step * divisor;
  }
  return {quotient, remainder};
}

std::string spellSize(const SizePolynomial &polynomial) {
  std::string text;
  for (const auto &[product, coefficient] : llvm::reverse(polynomial.terms)) {
    std::vector<std::string> parts = product.names;
    if (uint64_t size = llvm::AbsoluteValue(coefficient); size != 1 || parts.empty())
      parts.insert(parts.begin(), std::to_string(size));
    text += text.empty() ? (coefficient < 0 ? "-" : "") : (coefficient < 0 ? " - " : " + ");
    text += llvm::join(parts, " * ");
  }
  return text.empty() ? "0" : text;
}

SizeEvaluator::Maybe SizeEvaluator::extreme(const Maybe &a, const Maybe &b, bool wantsGreater) {
  std::optional<int> order = a && b ? signOf(*a - *b) : std::nullopt;
  if (!order)
    return std::nullopt;
  return (*order > 0) == wantsGreater ? a : b;
}

SizeEvaluator::Maybe SizeEvaluator::apply(AffineExpr expr, affine::AffineApplyOp op) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return evaluate(op.getDimOperands()[dim.getPosition()]);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return evaluate(op.getSymbolOperands()[symbol.getPosition()]);
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Maybe lhs = apply(binary.getLHS(), op), rhs = apply(binary.getRHS(), op);
  if (lhs && rhs && expr.getKind() == AffineExprKind::Add)
    return *lhs + *rhs;
  if (lhs && rhs && expr.getKind() == AffineExprKind::Mul)
    return *lhs * *rhs;
  if (!isRough || !lhs || !rhs)
    return std::nullopt;
  return expr.getKind() == AffineExprKind::Mod ? rhs : lhs;
}

SizeEvaluator::Maybe SizeEvaluator::select(arith::SelectOp op) {
  Maybe ifTrue = evaluate(op.getTrueValue()), ifFalse = evaluate(op.getFalseValue());
  // This is how a range becomes empty with its loops.
  if (ifFalse == SizePolynomial() || ifFalse == ifTrue)
    return ifTrue;
  auto test = op.getCondition().getDefiningOp<arith::CmpIOp>();
  Maybe lhs = test ? evaluate(test.getLhs()) : Maybe(), rhs = test ? evaluate(test.getRhs()) : lhs;
  std::optional<int> order = lhs && rhs ? signOf(*lhs - *rhs) : std::nullopt;
  if (!order)
    return isRough ? extreme(ifTrue, ifFalse, /*wantsGreater=*/true) : Maybe();
  return arith::applyCmpPredicate(test.getPredicate(), APInt(8, *order + 1), APInt(8, 1)) ? ifTrue
                                                                                          : ifFalse;
}

SizeEvaluator::Maybe SizeEvaluator::compute(Operation *op) {
  if (APInt constant; matchPattern(op, m_ConstantInt(&constant)))
    return constant.sextOrTrunc(64).getSExtValue();
  if (auto affine = dyn_cast<affine::AffineApplyOp>(op))
    return apply(affine.getAffineMap().getResult(0), affine);
  if (auto choice = dyn_cast<arith::SelectOp>(op))
    return select(choice);
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp, arith::ExtUIOp>(op))
    return evaluate(op->getOperand(0));
  // A clamp that only keeps index arithmetic from overflowing.
  if (APInt limit; isa<arith::MinSIOp, arith::MinUIOp, arith::MaxSIOp>(op) &&
                   matchPattern(op->getOperand(1), m_ConstantInt(&limit)) &&
                   !limit.isSignedIntN(48))
    return evaluate(op->getOperand(0));
  if (isRough && isa<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp, arith::CeilDivSIOp,
                     arith::ShRSIOp, arith::ShRUIOp, arith::AndIOp>(op))
    return evaluate(op->getOperand(0));
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::MinSIOp, arith::MaxSIOp>(op))
    return std::nullopt;
  Maybe lhs = evaluate(op->getOperand(0)), rhs = evaluate(op->getOperand(1));
  if (!lhs || !rhs || isa<arith::MinSIOp, arith::MaxSIOp>(op))
    return extreme(lhs, rhs, isa<arith::MaxSIOp>(op));
  if (isa<arith::MulIOp>(op))
    return *lhs * *rhs;
  return isa<arith::AddIOp>(op) ? *lhs + *rhs : *lhs - *rhs;
}

SizeEvaluator::Maybe SizeEvaluator::evaluate(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  Maybe result = value.getDefiningOp() ? compute(value.getDefiningOp()) : Maybe();
  constexpr size_t mostTerms = 64, highestDegree = 16;
  if (result && (result->terms.size() > mostTerms || degreeOf(*result) > highestDegree))
    result.reset();
  return known[value] = result;
}

} // namespace gpuopt
