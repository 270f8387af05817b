// Complex products and quotients. Each is a short formula, and a rarely taken branch for the
// operands that it gets wrong: the infinities of C's Annex G, and the ends of the range.
#include "ComplexFormulas.h"

#include "gpuopt/Dialect/RareBranch.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt::kernel {
namespace {

Term isInfinite(Complex z) { return kernel::isInfinite(z.re) | kernel::isInfinite(z.im); }
Term isFinite(Complex z) { return kernel::isFinite(z.re) & kernel::isFinite(z.im); }
Term isZero(Complex z) { return kernel::isZero(z.re) & kernel::isZero(z.im); }
Term isAllNaN(Complex z) { return isNaN(z.re) & isNaN(z.im); }

Complex choose(Term test, Complex ifTrue, Complex ifFalse) {
  return {kernel::choose(test, ifTrue.re, ifFalse.re), kernel::choose(test, ifTrue.im, ifFalse.im)};
}

Complex scaled(Complex z, auto factor) { return {z.re * factor, z.im * factor}; }

/// A finite number that points where `z` does, as far as that is known.
Complex direction(Complex z) {
  Term infinite = isInfinite(z);
  auto part = [&](Term x) {
    Term unit = withSignOf(kernel::choose(kernel::isInfinite(x), x.like(1), 0), x);
    return kernel::choose(infinite | isNaN(x), unit, x);
  };
  return {part(z.re), part(z.im)};
}

Complex timesConjugate(Complex x, Complex y) {
  return {(x.re * y.re) + (x.im * y.im), (x.im * y.re) - (x.re * y.im)};
}

/// Finds the infinity or the zero that a formula for `x / y` has lost.
Complex recoverQuotient(Complex x, Complex y, Complex plain) {
  Complex heading = timesConjugate(direction(x), direction(y));
  Term zero = x.re.like(0);
  Complex result = choose(isFinite(x) & isInfinite(y),
                          {withSignOf(zero, heading.re), withSignOf(zero, heading.im)}, plain);
  result = choose(isInfinite(x) & isFinite(y), scaled(heading, infinity), result);
  result = choose(isZero(y), scaled(x, withSignOf(x.re.like(infinity), y.re)), result);
  return choose(isAllNaN(plain), result, plain);
}

/// `fraction * 2^exponent`: a finite `double` whose products neither overflow nor underflow.
struct Unbounded {
  static constexpr int fractionBits = 52;
  static constexpr int bias = 1023;
  Term fraction, exponent;

  static Unbounded of(Term x) {
    constexpr int lift = 64;
    constexpr int exponentOfZero = -8 * bias;
    Type word = x.builder->getI64Type();
    Term isSubnormal = magnitude(x) < std::numeric_limits<double>::min();
    Term bits = magnitude(kernel::choose(isSubnormal, x * std::ldexp(1.0, lift), x))
                    .convert<arith::BitcastOp>(word);
    Term exponent = bits.apply<arith::ShRUIOp>(fractionBits) - bias;
    Term fraction = (bits - exponent.apply<arith::ShLIOp>(fractionBits))
                        .convert<arith::BitcastOp>(x.value.getType());
    exponent = kernel::choose(isSubnormal, exponent - lift, exponent);
    Term zero = kernel::isZero(x);
    return {kernel::choose(zero, x, withSignOf(fraction, x)),
            kernel::choose(zero, exponent.like(exponentOfZero), exponent)};
  }

  /// Scales by a power of two, which is clamped to the normal numbers.
  static Term shifted(Term x, Term places) {
    places = places.apply<arith::MaxSIOp>(1 - bias).apply<arith::MinSIOp>(bias);
    return x * (places + bias)
                   .apply<arith::ShLIOp>(fractionBits)
                   .convert<arith::BitcastOp>(x.value.getType());
  }

  Unbounded operator-() const { return {-fraction, exponent}; }
  Unbounded operator*(Unbounded y) const { return {fraction * y.fraction, exponent + y.exponent}; }
  Unbounded operator+(Unbounded y) const {
    Term larger = exponent.apply<arith::MaxSIOp>(y.exponent);
    return {shifted(fraction, exponent - larger) + shifted(y.fraction, y.exponent - larger),
            larger};
  }
  Term operator/(Unbounded y) const {
    Term places = exponent - y.exponent;
    Term half = places.apply<arith::ShRSIOp>(1);
    return shifted(shifted(fraction / y.fraction, half), places - half);
  }
};

Complex unboundedQuotient(Complex x, Complex y) {
  Unbounded a = Unbounded::of(x.re), b = Unbounded::of(x.im);
  Unbounded c = Unbounded::of(y.re), d = Unbounded::of(y.im);
  Unbounded norm = (c * c) + (d * d);
  return {((a * c) + (b * d)) / norm, ((b * c) + (-a * d)) / norm};
}

/// Whether Smith's formula stays among the normal doubles, if all its operands are like this one.
Term isModerate(Complex z) {
  constexpr double limit = 0x1p250;
  auto part = [](Term x) {
    Term size = magnitude(x);
    return (size < limit) & ((size > 1 / limit) | kernel::isZero(x));
  };
  return part(z.re) & part(z.im);
}

/// A double holds the product of any two floats exactly.
Complex quotientOfFloats(Complex x, Complex y) {
  auto widen = [](Complex z) -> Complex {
    Type wide = z.re.builder->getF64Type();
    return {z.re.convert<arith::ExtFOp>(wide), z.im.convert<arith::ExtFOp>(wide)};
  };
  Complex divisor = widen(y);
  Complex numerator = timesConjugate(widen(x), divisor);
  Term norm = (divisor.re * divisor.re) + (divisor.im * divisor.im);
  Type type = x.re.value.getType();
  Complex plain{(numerator.re / norm).convert<arith::TruncFOp>(type),
                (numerator.im / norm).convert<arith::TruncFOp>(type)};
  return unless(isEitherNaN(plain.re, plain.im), plain,
                [&] { return recoverQuotient(x, y, plain); });
}

} // namespace

Complex unless(Term exception, Complex usual, function_ref<Complex()> rare) {
  ImplicitLocOpBuilder &builder = *exception.builder;
  Type type = usual.re.value.getType();
  auto branch = scf::IfOp::create(builder, TypeRange{type, type}, exception.value,
                                  /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(branch.thenBlock());
  Complex result = rare();
  scf::YieldOp::create(builder, ValueRange{result.re.value, result.im.value})
      ->setAttr(attr::rare, builder.getUnitAttr());
  builder.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(builder, ValueRange{usual.re.value, usual.im.value});
  return {{&builder, branch.getResult(0)}, {&builder, branch.getResult(1)}};
}

Complex plainProduct(Complex x, Complex y) {
  Term realReal = x.re * y.re, imagImag = x.im * y.im;
  Term realImag = x.re * y.im, imagReal = x.im * y.re;
  return {realReal - imagImag, realImag + imagReal};
}

Complex product(Complex x, Complex y) {
  Complex plain = plainProduct(x, y);
  return unless(isEitherNaN(plain.re, plain.im), plain, [&] {
    Complex left = direction(x);
    Complex heading = plainProduct(left, direction(y));
    Term isLost = isAllNaN(plain) & (isInfinite(x) | isInfinite(y) | isInfinite(heading));
    return choose(isLost, scaled(heading, infinity), plain);
  });
}

/// Smith's formula, which divides through by the divisor's larger part.
Complex plainQuotient(Complex x, Complex y) {
  Term isSteep = magnitude(y.re) < magnitude(y.im);
  auto [large, small] = choose(isSteep, {y.im, y.re}, y);
  auto [along, across] = choose(isSteep, {x.im, x.re}, x);
  Term ratio = small / large;
  Term divisor = (small * ratio) + large;
  Term turned = along * ratio;
  return {((across * ratio) + along) / divisor,
          kernel::choose(isSteep, turned - across, across - turned) / divisor};
}

Complex quotient(Complex x, Complex y) {
  if (x.re.value.getType().isF32())
    return quotientOfFloats(x, y);
  Complex plain = plainQuotient(x, y);
  return unless(isZero(y) | !(isModerate(x) & isModerate(y)), plain, [&] {
    Complex special = recoverQuotient(x, y, plain);
    Complex finite = unboundedQuotient(x, y);
    return choose(isFinite(x) & isFinite(y) & !isZero(y), finite, special);
  });
}

} // namespace gpuopt::kernel
