// The functions of <math.h>, <complex.h> and their like that have ops of their own.

#include "Arithmetic.h"

#include "gpuopt/Dialect/GPUOptDialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;

namespace gpuopt::frontend {
namespace {

struct Call {
  Emitter &b;
  ArrayRef<Number> arguments;
  QualType result;

  /// The declaration decides the precision, so `extern float sin(float)` is `sinf`.
  Value operator[](size_t position) const { return convert(b, arguments[position], result); }

  /// For a function whose result is no floating type, and so does not tell the precision.
  Value real() const {
    return arguments[0].type->isRealFloatingType() ? arguments[0].value
                                                   : convert(b, arguments[0], b.ast.DoubleTy);
  }
};

struct Function {
  size_t arguments;
  Value (*emit)(const Call &);
};

Call floating(const Call &call) {
  if (!call.result->isRealFloatingType())
    call.b.refuse("this math function is declared to return '" + call.result.getAsString() +
                  "'; include <math.h>");
  return call;
}

Call complexValued(const Call &call) {
  if (!call.result->isComplexType())
    call.b.refuse("this complex function is declared to return '" + call.result.getAsString() +
                  "'; include <complex.h>");
  return call;
}

template <typename Op, size_t Arguments = 1, Call (*Checked)(const Call &) = floating>
constexpr Function plain = {Arguments, [](const Call &call) -> Value {
                              SmallVector<Value> operands;
                              for (size_t position = 0; position < Arguments; ++position)
                                operands.push_back(Checked(call)[position]);
                              return Op::create(call.b, operands[0].getType(), operands,
                                                ArrayRef<NamedAttribute>());
                            }};

template <typename Op, size_t Arguments = 1>
constexpr Function onComplex = plain<Op, Arguments, complexValued>;

template <typename Op>
Value complexToReal(const Call &call) {
  QualType type = call.b.ast.getComplexType(floating(call).result);
  return Op::create(call.b, convert(call.b, call.arguments[0], type));
}

Value compareWithInfinity(Emitter &b, arith::CmpFPredicate predicate, Value real) {
  Value size = math::AbsFOp::create(b, real);
  Value infinity =
      constant(b, FloatAttr::get(real.getType(), std::numeric_limits<double>::infinity()));
  return arith::CmpFOp::create(b, predicate, size, infinity);
}

template <arith::CmpFPredicate Predicate>
Value classify(const Call &call) {
  Value truth = compareWithInfinity(call.b, Predicate, call.real());
  return convert(call.b, {fromTruth(call.b, truth, call.b.ast.IntTy), call.b.ast.IntTy},
                 call.result);
}

template <typename Op>
Value roundToInteger(const Call &call) {
  Value rounded = Op::create(call.b, call.real());
  QualType type = rounded.getType().isF32() ? call.b.ast.FloatTy : call.b.ast.DoubleTy;
  return convert(call.b, {rounded, type}, call.result);
}

template <typename Op>
Value countBits(const Call &call) {
  if (!call.arguments[0].type->isIntegerType())
    call.b.refuse("this function counts the bits of an integer");
  return convert(call.b, {Op::create(call.b, call.arguments[0].value), call.arguments[0].type},
                 call.result);
}

Value absolute(const Call &call) {
  if (call.result->isIntegerType())
    return isSigned(call.result) ? math::AbsIOp::create(call.b, call[0]) : call[0];
  return math::AbsFOp::create(call.b, floating(call)[0]);
}

/// As in C++, the first argument wins unless the second is strictly better.
template <typename Signed, typename Unsigned, clang::BinaryOperatorKind Better>
Value extreme(const Call &call) {
  Value x = call[0], y = call[1];
  if (call.result->isIntegerType())
    return isSigned(call.result) ? Value(Signed::create(call.b, x, y))
                                 : Unsigned::create(call.b, x, y);
  QualType type = floating(call).result;
  return arith::SelectOp::create(call.b, compare(call.b, Better, {y, type}, {x, type}), y, x);
}

Value signBit(Emitter &b, Value real) {
  Type bits = b.getIntegerType(real.getType().getIntOrFloatBitWidth());
  Value word = arith::BitcastOp::create(b, bits, real);
  return arith::CmpIOp::create(b, arith::CmpIPredicate::slt, word, b.integer(bits, 0));
}

Value hasSignBit(const Call &call) {
  Value bit = fromTruth(call.b, signBit(call.b, call.real()), call.b.ast.IntTy);
  return convert(call.b, {bit, call.b.ast.IntTy}, call.result);
}

/// What glibc's `isinf` expands to.
Value signOfInfinity(const Call &call) {
  Emitter &b = call.b;
  Value real = call.real();
  Value infinite =
      fromTruth(b, compareWithInfinity(b, arith::CmpFPredicate::OEQ, real), b.ast.IntTy);
  Value negative = negate(b, {infinite, b.ast.IntTy});
  Value sign = arith::SelectOp::create(b, signBit(b, real), negative, infinite);
  return convert(b, {sign, b.ast.IntTy}, call.result);
}

Value hypotenuse(const Call &call) {
  Value x = floating(call)[0], y = call[1];
  return complex::AbsOp::create(
      call.b, complex::CreateOp::create(call.b, ComplexType::get(x.getType()), x, y));
}

Value powerOfTen(const Call &call) {
  Value x = floating(call)[0];
  return math::PowFOp::create(call.b, constant(call.b, FloatAttr::get(x.getType(), 10.0)), x);
}

Value positiveDifference(const Call &call) {
  Value x = floating(call)[0], y = call[1];
  Value none = arith::CmpFOp::create(call.b, arith::CmpFPredicate::OLE, x, y);
  Value difference = call.b.rounded(arith::SubFOp::create(call.b, x, y));
  return arith::SelectOp::create(call.b, none, constant(call.b, zeroAttr(x.getType())), difference);
}

/// The rest modulo twice the divisor tells the quotient's parity, which settles a tie. Each
/// difference that reaches the result is exact.
Value nearestRemainder(const Call &call) {
  Emitter &b = call.b;
  auto exactly = [&](Operation *op) {
    op->setAttr(attr::exact, b.getUnitAttr());
    return op->getResult(0);
  };
  Value x = floating(call)[0], y = math::AbsFOp::create(b, call[1]);
  Value twice = exactly(arith::AddFOp::create(b, y, y));
  Value rest = arith::RemFOp::create(b, math::AbsFOp::create(b, x), twice);
  auto isBeyondHalf = [&](arith::CmpFPredicate predicate, Value part) {
    return arith::CmpFOp::create(b, predicate, part, exactly(arith::SubFOp::create(b, y, part)));
  };
  Value once = exactly(arith::SubFOp::create(b, rest, y));
  Value again = exactly(arith::SubFOp::create(b, once, y));
  Value less =
      arith::SelectOp::create(b, isBeyondHalf(arith::CmpFPredicate::OGE, once), again, once);
  rest = arith::SelectOp::create(b, isBeyondHalf(arith::CmpFPredicate::OGT, rest), less, rest);
  Value negated = arith::NegFOp::create(b, rest);
  return arith::SelectOp::create(b, signBit(b, x), negated, rest);
}

/// Only the last product can round: an earlier one that scales down leaves a normal number, unless
/// the result is 0 anyway. A `float` is scaled exactly as a `double`.
Value scaleByPowerOfTwo(const Call &call) {
  constexpr int64_t greatest = 1023, least = -1022, digits = 53;
  Emitter &b = call.b;
  Value x = convert(b, {floating(call)[0], call.result}, b.ast.DoubleTy);
  Value rest = convert(b, call.arguments[1], b.ast.LongTy);
  auto number = [&](int64_t value) { return b.integer(b.getI64Type(), value); };
  auto scale = [&](Value exponent) {
    Value field = arith::AddIOp::create(b, exponent, number(greatest));
    Value bits = arith::ShLIOp::create(b, field, number(digits - 1));
    auto product = arith::MulFOp::create(b, x, arith::BitcastOp::create(b, x.getType(), bits));
    product->setAttr(attr::exact, b.getUnitAttr());
    x = product;
  };
  for (int round = 0; round < 2 && b.bytes(call.result) == 8; ++round) {
    Value isHigh = arith::CmpIOp::create(b, arith::CmpIPredicate::sgt, rest, number(greatest));
    Value isLow = arith::CmpIOp::create(b, arith::CmpIPredicate::slt, rest, number(least));
    Value step = arith::SelectOp::create(b, isLow, number(least + digits), number(0));
    step = arith::SelectOp::create(b, isHigh, number(greatest), step);
    scale(step);
    rest = arith::SubIOp::create(b, rest, step);
  }
  rest = arith::MinSIOp::create(b, rest, number(greatest));
  scale(arith::MaxSIOp::create(b, rest, number(least)));
  return convert(b, {x, b.ast.DoubleTy}, call.result);
}

Value makeComplex(const Call &call) {
  return complex::CreateOp::create(call.b, call.b.scalarType(complexValued(call).result),
                                   call.arguments[0].value, call.arguments[1].value);
}

const llvm::StringMap<Function> &functions() {
  static const llvm::StringMap<Function> table = {
      {"acos", plain<math::AcosOp>},
      {"acosh", plain<math::AcoshOp>},
      {"asin", plain<math::AsinOp>},
      {"asinh", plain<math::AsinhOp>},
      {"atan", plain<math::AtanOp>},
      {"atan2", plain<math::Atan2Op, 2>},
      {"atanh", plain<math::AtanhOp>},
      {"cbrt", plain<math::CbrtOp>},
      {"ceil", plain<math::CeilOp>},
      {"copysign", plain<math::CopySignOp, 2>},
      {"cos", plain<math::CosOp>},
      {"cosh", plain<math::CoshOp>},
      {"erf", plain<math::ErfOp>},
      {"erfc", plain<math::ErfcOp>},
      {"exp", plain<math::ExpOp>},
      {"exp10", {1, powerOfTen}},
      {"exp2", plain<math::Exp2Op>},
      {"expm1", plain<math::ExpM1Op>},
      {"fabs", plain<math::AbsFOp>},
      {"fdim", {2, positiveDifference}},
      {"floor", plain<math::FloorOp>},
      {"fma", plain<math::FmaOp, 3>},
      {"fmax", plain<arith::MaxNumFOp, 2>},
      {"fmin", plain<arith::MinNumFOp, 2>},
      {"fmod", plain<arith::RemFOp, 2>},
      {"hypot", {2, hypotenuse}},
      {"ldexp", {2, scaleByPowerOfTwo}},
      {"log", plain<math::LogOp>},
      {"log10", plain<math::Log10Op>},
      {"log1p", plain<math::Log1pOp>},
      {"log2", plain<math::Log2Op>},
      {"nearbyint", plain<math::RoundEvenOp>},
      {"pow", plain<math::PowFOp, 2>},
      {"remainder", {2, nearestRemainder}},
      {"rint", plain<math::RoundEvenOp>},
      {"round", plain<math::RoundOp>},
      {"rsqrt", plain<math::RsqrtOp>},
      {"scalbn", {2, scaleByPowerOfTwo}},
      {"sin", plain<math::SinOp>},
      {"sinh", plain<math::SinhOp>},
      {"sqrt", plain<math::SqrtOp>},
      {"tan", plain<math::TanOp>},
      {"tanh", plain<math::TanhOp>},
      {"trunc", plain<math::TruncOp>},

      {"llrint", {1, roundToInteger<math::RoundEvenOp>}},
      {"llround", {1, roundToInteger<math::RoundOp>}},
      {"lrint", {1, roundToInteger<math::RoundEvenOp>}},
      {"lround", {1, roundToInteger<math::RoundOp>}},
      {"isfinite", {1, classify<arith::CmpFPredicate::OLT>}},
      {"isinf", {1, classify<arith::CmpFPredicate::OEQ>}},
      {"isinf_sign", {1, signOfInfinity}},
      {"isnan", {1, classify<arith::CmpFPredicate::UNO>}},
      {"signbit", {1, hasSignBit}},

      {"abs", {1, absolute}},
      {"labs", {1, absolute}},
      {"llabs", {1, absolute}},
      {"max", {2, extreme<arith::MaxSIOp, arith::MaxUIOp, clang::BO_GT>}},
      {"min", {2, extreme<arith::MinSIOp, arith::MinUIOp, clang::BO_LT>}},
      {"__builtin_clz", {1, countBits<math::CountLeadingZerosOp>}},
      {"__builtin_clzl", {1, countBits<math::CountLeadingZerosOp>}},
      {"__builtin_clzll", {1, countBits<math::CountLeadingZerosOp>}},
      {"__builtin_ctz", {1, countBits<math::CountTrailingZerosOp>}},
      {"__builtin_ctzl", {1, countBits<math::CountTrailingZerosOp>}},
      {"__builtin_ctzll", {1, countBits<math::CountTrailingZerosOp>}},
      {"__builtin_popcount", {1, countBits<math::CtPopOp>}},
      {"__builtin_popcountl", {1, countBits<math::CtPopOp>}},
      {"__builtin_popcountll", {1, countBits<math::CtPopOp>}},
      {"__builtin_expect", {2, [](const Call &call) { return call[0]; }}},

      {"__builtin_complex", {2, makeComplex}},
      {"cabs", {1, complexToReal<complex::AbsOp>}},
      {"carg", {1, complexToReal<complex::AngleOp>}},
      {"ccos", onComplex<complex::CosOp>},
      {"cexp", onComplex<complex::ExpOp>},
      {"cimag", {1, complexToReal<complex::ImOp>}},
      {"clog", onComplex<complex::LogOp>},
      {"conj", onComplex<complex::ConjOp>},
      {"cpow", onComplex<complex::PowOp, 2>},
      {"creal", {1, complexToReal<complex::ReOp>}},
      {"csin", onComplex<complex::SinOp>},
      {"csqrt", onComplex<complex::SqrtOp>},
      {"ctan", onComplex<complex::TanOp>},
      {"ctanh", onComplex<complex::TanhOp>},
  };
  return table;
}

const Function *lookUp(StringRef name) {
  StringRef bare = name;
  bare.consume_front("__builtin_");
  StringRef stem = bare;
  if (!stem.consume_back("f16"))
    stem.consume_back("f");
  for (StringRef spelling : {name, bare, stem})
    if (auto found = functions().find(spelling); found != functions().end())
      return &found->second;
  return nullptr;
}

} // namespace

bool isLibraryFunction(StringRef name, size_t arguments) {
  const Function *function = lookUp(name);
  return function && function->arguments == arguments;
}

Value callLibrary(Emitter &b, StringRef name, ArrayRef<Number> arguments, QualType result) {
  // Half precision is computed in `float`, as on the CPU.
  auto widen = [&](QualType type) { return isHalf(type) ? QualType(b.ast.FloatTy) : type; };
  auto wide = llvm::map_to_vector(arguments, [&](Number argument) {
    return isHalf(argument.type) ? Number{convert(b, argument, b.ast.FloatTy), b.ast.FloatTy}
                                 : argument;
  });
  Value value = lookUp(name)->emit({b, wide, widen(result).getUnqualifiedType()});
  return isHalf(result) ? convert(b, {value, b.ast.FloatTy}, result) : value;
}

} // namespace gpuopt::frontend
