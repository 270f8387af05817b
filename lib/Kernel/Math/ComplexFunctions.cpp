// The functions of <complex.h>. Each part of a result is a product or a quotient of real functions,
// never a difference, so it is accurate however much smaller it is than the other part. Infinities,
// NaNs and signed zeros follow C's Annex G.
#include "ComplexFormulas.h"

#include <cmath>
#include <numbers>

using namespace mlir;

namespace gpuopt::kernel {
namespace {

/// 128 or 1024.
int exponentRange(Term x) {
  return APFloat::semanticsMaxExponent(cast<FloatType>(x.value.getType()).getFloatSemantics()) + 1;
}

/// The largest whole number whose exponential is finite.
double expLimit(Term x) { return std::floor(exponentRange(x) * std::numbers::ln2); }

Term multiplyAdd(Term x, Term y, Term z) { return x.apply<math::FmaOp>(y, z); }

/// A number, scaled by a power of two where its squares would overflow or underflow.
struct Scaled {
  explicit Scaled(Complex z) : places(exponentRange(z.re) * 3 / 4) {
    double limit = std::ldexp(1.0, exponentRange(z.re) * 2 / 5);
    Term re = magnitude(z.re), im = magnitude(z.im);
    Term larger = re.apply<arith::MaxNumFOp>(im);
    isHuge = larger > limit;
    isTiny = larger < 1 / limit;
    Term factor = pick(re, std::ldexp(1.0, -places), std::ldexp(1.0, places), 1);
    Term y = im * factor;
    x = re * factor;
    norm = choose(isInfinite(larger), larger, multiplyAdd(x, x, y * y));
  }

  Term pick(Term model, double ifHuge, double ifTiny, double otherwise) const {
    return choose(isHuge, model.like(ifHuge), choose(isTiny, model.like(ifTiny), otherwise));
  }

  /// Scales back a value that grows with the number's `root`th root.
  Term restore(Term value, int root) const {
    return value * pick(value, std::ldexp(1.0, places / root), std::ldexp(1.0, -places / root), 1);
  }

  int places;
  Term isHuge{}, isTiny{};
  /// The magnitude of the real part, and the sum of both squares.
  Term x{}, norm{};
};

/// `z * exp(x) * share`, where `exp(x)` alone may overflow. A part that is 0 stays so.
Complex timesLargeExp(Complex z, Term x, double share) {
  double limit = expLimit(x);
  Term once = !(x < limit), twice = x > 2 * limit;
  Term rest = x - choose(twice, x.like(2 * limit), choose(once, x.like(limit), 0));
  // Three such factors take the least subnormal number to infinity.
  Term last = choose(rest > limit, x.like(limit), rest).apply<math::ExpOp>();
  Term first = choose(once, x.like(std::exp(limit) * share), share);
  Term second = choose(twice, x.like(std::exp(limit)), 1);
  auto part = [&](Term value) {
    return choose(isZero(value), value, value * first * second * last);
  };
  return {part(z.re), part(z.im)};
}

/// The sine and the cosine of `x + i y` are `even * cosh(y)` and `odd * sinh(y)`, where those
/// factors are the sine and the cosine of `x`, in either order.
Complex circular(Term x, Term y, Term even, Term odd, bool isCosine) {
  Complex usual{even * y.apply<math::CoshOp>(), odd * y.apply<math::SinhOp>()};
  return unless(!((magnitude(y) < expLimit(y)) & isFinite(x)), usual, [&] {
    Complex result = timesLargeExp({even, odd * withSignOf(y.like(1), y)}, magnitude(y), 0.5);
    result.im = choose(isZero(y), y, result.im);
    Term &ofCosine = isCosine ? result.re : result.im;
    ofCosine = choose(isInfinite(y) & !isFinite(x), y.like(infinity), ofCosine);
    return result;
  });
}

/// A sum, and what rounding it has lost.
std::pair<Term, Term> twoSum(Term x, Term y) {
  Term sum = x + y;
  Term ofY = sum - x;
  return {sum, (x - (sum - ofY)) + (y - ofY)};
}

/// `|z|^2 - 1`, accurate even on the unit circle, where nearly all of it cancels.
Term normMinusOne(Complex z) {
  Term re = z.re * z.re, im = z.im * z.im;
  auto [lost, lostAgain] = twoSum(multiplyAdd(z.re, z.re, -re), multiplyAdd(z.im, z.im, -im));
  auto [excess, lostInExcess] = twoSum(re.apply<arith::MaxNumFOp>(im), re.like(-1));
  return excess + re.apply<arith::MinNumFOp>(im) + lostInExcess + lost + lostAgain;
}

} // namespace

Term modulus(Complex z) {
  Scaled scaled(z);
  return scaled.restore(scaled.norm.apply<math::SqrtOp>(), 1);
}

Term argument(Complex z) { return z.im.apply<math::Atan2Op>(z.re); }

Complex exponential(Complex z) {
  Term size = z.re.apply<math::ExpOp>();
  Complex turn{z.im.apply<math::CosOp>(), z.im.apply<math::SinOp>()};
  Complex usual{size * turn.re, size * turn.im};
  Term hasAngle = isFinite(z.im);
  return unless(!((z.re < expLimit(size)) & hasAngle), usual, [&]() -> Complex {
    Complex large = timesLargeExp(turn, z.re, 1);
    Term isLimit = isInfinite(z.re) & !hasAngle;
    return {choose(isLimit, size, large.re),
            choose(isLimit & (z.re < 0), withSignOf(size, z.im), large.im)};
  });
}

Complex logarithm(Complex z) {
  Scaled scaled(z);
  Term norm = (z.re * z.re) + (z.im * z.im);
  double shift = scaled.places * std::numbers::ln2;
  Complex far{(scaled.norm.apply<math::LogOp>() * 0.5) + scaled.pick(norm, shift, -shift, 0),
              argument(z)};
  return unless((norm > 0.5) & (norm < 2), far, [&]() -> Complex {
    return {normMinusOne(z).apply<math::Log1pOp>() * 0.5, far.im};
  });
}

Complex power(Complex base, Complex exponent) {
  return exponential(product(exponent, logarithm(base)));
}

Complex squareRoot(Complex z) {
  Scaled scaled(z);
  Term mean = (scaled.x + scaled.norm.apply<math::SqrtOp>()) * 0.5;
  Term large = scaled.restore(mean.apply<math::SqrtOp>(), 2);
  Term height = magnitude(z.im);
  Term small = choose(isZero(large), large, height / (large * 2));
  Term isLeft = z.re < 0, isVertical = isInfinite(z.im);
  return {choose(isVertical, height, choose(isLeft, small, large)),
          withSignOf(choose(isVertical, height, choose(isLeft, large, small)), z.im)};
}

Complex sine(Complex z) {
  Term even = z.re.apply<math::SinOp>();
  return circular(z.re, z.im, even, z.re.apply<math::CosOp>(), /*isCosine=*/false);
}

Complex cosine(Complex z) {
  Term even = z.re.apply<math::CosOp>();
  return circular(z.re, z.im, even, -z.re.apply<math::SinOp>(), /*isCosine=*/true);
}

Complex hyperbolicTangent(Complex z) {
  Term sin = z.im.apply<math::SinOp>(), cos = z.im.apply<math::CosOp>();
  Term sinh = z.re.apply<math::SinhOp>(), cosh = z.re.apply<math::CoshOp>();
  Term norm = (sinh * sinh) + (cos * cos), both = sin * cos;
  Complex usual{sinh * cosh / norm, both / norm};
  Term width = magnitude(z.re), hasAngle = isFinite(z.im);
  return unless(!((width < expLimit(width) / 2) & hasAngle), usual, [&]() -> Complex {
    Term decay = (-width).apply<math::ExpOp>();
    Term isFlat = isInfinite(z.re) | (hasAngle & !isNaN(z.re));
    Term re = choose(isFlat, withSignOf(width.like(1), z.re), usual.re);
    Term im =
        choose(isInfinite(z.re) & !hasAngle, withSignOf(decay, z.im), both * 4 * decay * decay);
    return {choose(isZero(z.re), z.re, re), choose(isZero(z.im), z.im, im)};
  });
}

Complex tangent(Complex z) {
  Complex mirrored = hyperbolicTangent({z.im, z.re});
  return {mirrored.im, mirrored.re};
}

} // namespace gpuopt::kernel
