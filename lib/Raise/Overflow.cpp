// Shows that a polynomial fits the type of the integer that it stands for, or has the stub test
// that it does.

#include "Evaluator.h"

using namespace mlir;

namespace gpuopt::raising {

constexpr llvm::StringLiteral noWrapping = "index arithmetic does not wrap";

/// Bounds each term by itself, in doubles, which are exact as far as it matters and do not wrap.
bool Evaluator::requireToFit(const Polynomial &value, Interval range, Location loc) {
  ImplicitLocOpBuilder b(loc, prologue.getNest());
  auto real = [&](auto number) -> Value {
    Value integer = arith::IndexCastOp::create(b, b.getI64Type(), prologue.emit(number));
    return arith::SIToFPOp::create(b, b.getF64Type(), integer);
  };
  Value least = real(int64_t{0});
  Value greatest = least;
  for (const auto &[monomial, coefficient] : value.terms) {
    isl::set values = prologue.withoutBounds(image(coefficient, scope.where));
    if (!isBounded(values))
      return false;
    Value first = real(leastOf(values));
    Value last = real(greatestOf(values));
    for (unsigned id : monomial) {
      Value factor = real(prologue.product({id}));
      first = arith::MulFOp::create(b, first, factor);
      last = arith::MulFOp::create(b, last, factor);
    }
    Value rises = arith::CmpFOp::create(b, arith::CmpFPredicate::OLE, first, last);
    least = arith::AddFOp::create(b, least, arith::SelectOp::create(b, rises, first, last));
    greatest = arith::AddFOp::create(b, greatest, arith::SelectOp::create(b, rises, last, first));
  }
  Value above = arith::CmpFOp::create(b, arith::CmpFPredicate::OGE, least, real(range.least));
  Value under = arith::CmpFOp::create(b, arith::CmpFPredicate::OLE, greatest, real(range.greatest));
  Value inside = arith::AndIOp::create(b, above, under);
  Value unused = prologue.emit(prologue.withoutBounds(scope.where).params().complement());
  prologue.require(arith::OrIOp::create(b, unused, inside), noWrapping, loc);
  return true;
}

/// Whether a loop starts at `value`. The front end may have negated it, or moved it by a step.
static bool startsLoop(Value value) {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    if (auto loop = dyn_cast<scf::ForOp>(user))
      return loop.getLowerBound() == value;
    return isa<arith::IndexCastOp, arith::IndexCastUIOp, arith::AddIOp, arith::SubIOp>(user) &&
           user->getResult(0).getType().isIndex() && startsLoop(user->getResult(0));
  });
}

bool Evaluator::fits(const Polynomial &value, Value of, bool isUnsigned, int64_t typicalSize) {
  Interval range = Interval::ofType(widthOf(of), isUnsigned);
  // Narrow values often wrap on purpose, but not a narrow counter, which is cast from its index.
  bool mayRequire = widthOf(of) >= 32 || of.getDefiningOp<arith::IndexCastOp>() || startsLoop(of);
  if (widthOf(of) < 32)
    typicalSize = std::min(typicalSize, range.greatest / 2);
  std::optional<isl::pw_aff> function = value.affine(prologue);
  if (!function)
    return mayRequire && requireToFit(value, range, of.getLoc());
  isl::set outside = scope.where.subtract(withinType(*function, widthOf(of), isUnsigned));
  if (outside.intersect(scope.facts).intersect_params(prologue.fullTypeRanges()).is_empty())
    return true;
  if (widthOf(of) == 64)
    outside = scope.where.subtract(within(*function, range));
  isl::set violated = prologue.withoutBounds(outside).params();
  isl::set relevant = prologue.withoutBounds(scope.where).params();
  if (!mayRequire || !prologue.canExclude(violated, relevant, typicalSize))
    return false;
  prologue.exclude(violated, relevant, of.getLoc(), noWrapping);
  return true;
}

} // namespace gpuopt::raising
