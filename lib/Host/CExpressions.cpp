#include "CExpressions.h"

#include "gpuopt/C/Scalars.h"
#include "gpuopt/Support/Widths.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace gpuopt::host;

StringRef gpuopt::host::typeName(Type type) {
  if (isa<MemRefType>(type))
    return "char *";
  if (const c::Scalar *number = c::findScalar(type))
    return number->spelling();
  // Only the compiler's own arithmetic has these.
  if (type.isInteger(1))
    return "int";
  return type.isInteger(128) ? "__int128" : "";
}

std::string gpuopt::host::asUnsigned(Type type, StringRef operand) {
  if (gpuopt::widthOf(type) == 8 || gpuopt::widthOf(type) == 16)
    return llvm::formatv("(unsigned)(unsigned {0}){1}",
                         gpuopt::widthOf(type) == 8 ? "char" : "short", operand);
  if (gpuopt::widthOf(type) <= 32)
    return ("(unsigned)" + operand).str();
  return ("(unsigned " + typeName(type) + ")" + operand).str();
}

static std::string asSigned(Type type, StringRef operand) {
  return type.isInteger(1) ? ("(-" + operand + ")").str() : operand.str();
}

static std::string integerLiteral(const APInt &value) {
  unsigned width = value.getBitWidth();
  if (width == 1)
    return value.isZero() ? "0" : "1";
  if (width > 64)
    return llvm::formatv("(__int128)((unsigned __int128){0:x}UL << 64 | {1:x}UL)",
                         value.extractBitsAsZExtValue(64, 64), value.extractBitsAsZExtValue(64, 0));
  StringRef suffix = width == 64 ? "L" : "";
  if (value.isMinSignedValue())
    return llvm::formatv("({0}{1} - 1)", value.getSExtValue() + 1, suffix);
  return llvm::formatv(value.isNegative() ? "({0}{1})" : "{0}{1}", value.getSExtValue(), suffix);
}

static std::string realLiteral(FloatAttr attribute) {
  APFloat magnitude = llvm::abs(attribute.getValue());
  StringRef suffix = attribute.getType().isF64() ? "" : "f";
  std::string text;
  if (magnitude.isFinite()) {
    std::array<char, 64> digits{};
    magnitude.convertToHexString(digits.data(), 0, false, APFloat::rmNearestTiesToEven);
    text = digits.data() + suffix.str();
  } else {
    text =
        llvm::formatv(magnitude.isNaN() ? "__builtin_nan{0}(\"\")" : "__builtin_inf{0}()", suffix);
  }
  if (attribute.getValue().isNegative())
    text = "(-" + text + ")";
  return gpuopt::widthOf(attribute.getType()) < 32
             ? llvm::formatv("(({0}){1})", typeName(attribute.getType()), text).str()
             : text;
}

std::string gpuopt::host::literal(Operation *op) {
  if (op->getName().getStringRef() == "ub.poison")
    return "0";
  if (auto constant = dyn_cast<complex::ConstantOp>(op))
    return llvm::formatv("__builtin_complex({0}, {1})",
                         realLiteral(cast<FloatAttr>(constant.getValue()[0])),
                         realLiteral(cast<FloatAttr>(constant.getValue()[1])));
  auto constant = dyn_cast<arith::ConstantOp>(op);
  if (!constant)
    return "";
  if (auto integer = dyn_cast<IntegerAttr>(constant.getValue()))
    return integerLiteral(integer.getValue());
  auto real = dyn_cast<FloatAttr>(constant.getValue());
  return real ? realLiteral(real) : "";
}

// In a pattern, `$0` is the first operand, `$s0` and `$u0` are its signed and unsigned readings,
// `$w` is its width in bits, and `$f` is the suffix of libm's functions for its type. Several
// results are separated by `;`. Each is then converted to its type.

static const llvm::StringMap<StringRef> &patterns() {
  static const llvm::StringMap<StringRef> table = {
      {"arith.addi", "$u0 + $u1"},
      {"arith.subi", "$u0 - $u1"},
      {"arith.muli", "$u0 * $u1"},
      {"arith.divsi", "$s0 / $s1"},
      {"arith.divui", "$u0 / $u1"},
      {"arith.remsi", "$s0 % $s1"},
      {"arith.remui", "$u0 % $u1"},
      {"arith.floordivsi", "$s0 / $s1 - ($s0 % $s1 != 0 && ($s0 < 0) != ($s1 < 0))"},
      {"arith.ceildivsi", "$s0 / $s1 + ($s0 % $s1 != 0 && ($s0 < 0) == ($s1 < 0))"},
      {"arith.ceildivui", "$u0 / $u1 + ($u0 % $u1 != 0)"},
      {"arith.andi", "$0 & $1"},
      {"arith.ori", "$0 | $1"},
      {"arith.xori", "$0 ^ $1"},
      {"arith.shli", "$u0 << ($u1 % $w)"},
      {"arith.shrsi", "$s0 >> ($u1 % $w)"},
      {"arith.shrui", "$u0 >> ($u1 % $w)"},
      {"arith.minsi", "$s0 < $s1 ? $0 : $1"},
      {"arith.maxsi", "$s0 > $s1 ? $0 : $1"},
      {"arith.minui", "$u0 < $u1 ? $0 : $1"},
      {"arith.maxui", "$u0 > $u1 ? $0 : $1"},
      {"arith.addui_extended", "$u0 + $u1;$u1 > (~$u0 & (~(unsigned __int128)0 >> (128 - $w)))"},
      {"arith.mulsi_extended", "$u0 * $u1;(__int128)$s0 * $s1 >> $w"},
      {"arith.mului_extended", "$u0 * $u1;(unsigned __int128)$u0 * $u1 >> $w"},
      {"arith.extsi", "$s0"},
      {"arith.extui", "$u0"},
      {"arith.trunci", "$0"},
      {"arith.index_cast", "$s0"},
      {"arith.index_castui", "$u0"},
      {"arith.sitofp", "$s0"},
      {"arith.uitofp", "$u0"},
      {"arith.extf", "$0"},
      {"arith.truncf", "$0"},
      {"arith.select", "$0 ? $1 : $2"},
      {"arith.addf", "$0 + $1"},
      {"arith.subf", "$0 - $1"},
      {"arith.mulf", "$0 * $1"},
      {"arith.divf", "$0 / $1"},
      {"arith.negf", "-$0"},
      {"arith.remf", "__builtin_fmod$f($0, $1)"},
      {"arith.minnumf", "__builtin_fmin$f($0, $1)"},
      {"arith.maxnumf", "__builtin_fmax$f($0, $1)"},
      {"arith.minimumf", "$0 != $0 || $0 < $1 || ($0 == $1 && __builtin_signbit($0)) ? $0 : $1"},
      {"arith.maximumf", "$0 != $0 || $0 > $1 || ($0 == $1 && !__builtin_signbit($0)) ? $0 : $1"},
      {"math.absf", "__builtin_fabs$f($0)"},
      {"math.absi", "$s0 < 0 ? -$u0 : $u0"},
      {"math.clampf", "__builtin_fmin$f(__builtin_fmax$f($0, $1), $2)"},
      {"math.ctlz", "$0 ? __builtin_clzl($u0) - (64 - $w) : $w"},
      {"math.cttz", "$0 ? __builtin_ctzl($u0) : $w"},
      {"math.ctpop", "__builtin_popcountl($u0)"},
      {"math.fpowi", "__builtin_pow($0, $s1)"},
      {"math.powf", "__builtin_pow$f($0, $1)"},
      {"math.rsqrt", "1 / __builtin_sqrt$f($0)"},
      {"math.sincos", "__builtin_sin$f($0);__builtin_cos$f($0)"},
      {"math.isnan", "__builtin_isnan($0) != 0"},
      {"math.isinf", "__builtin_isinf($0) != 0"},
      {"math.isfinite", "__builtin_isfinite($0) != 0"},
      {"math.isnormal", "__builtin_isnormal($0) != 0"},
      {"complex.create", "__builtin_complex($0, $1)"},
      {"complex.re", "__real__ $0"},
      {"complex.im", "__imag__ $0"},
      {"complex.add", "$0 + $1"},
      {"complex.sub", "$0 - $1"},
      {"complex.mul", "$0 * $1"},
      {"complex.div", "$0 / $1"},
      {"complex.neg", "-$0"},
      {"complex.eq", "$0 == $1"},
      {"complex.neq", "$0 != $1"},
      {"complex.conj", "__builtin_conj$f($0)"},
      {"complex.angle", "__builtin_carg$f($0)"},
      {"memref.cast", "$0"},
      {"memref.extract_aligned_pointer_as_index", "$0"},
  };
  return table;
}

/// For ops that have the name of a libm function.
static std::string libmPattern(Operation *op) {
  static constexpr StringLiteral real =
      " acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1"
      " floor fma log log10 log1p log2 round roundeven sin sinh sqrt tan tanh trunc ";
  static constexpr StringLiteral complex = " abs cos exp log pow sin sqrt tan tanh ";
  auto [dialect, name] = op->getName().getStringRef().split('.');
  bool isComplex = dialect == "complex";
  if ((!isComplex && dialect != "math") ||
      !(isComplex ? StringRef(complex) : StringRef(real)).contains((" " + name + " ").str()))
    return "";
  StringRef operands = StringRef("$0, $1, $2").take_front((4 * op->getNumOperands()) - 2);
  return llvm::formatv("__builtin_{0}{1}$f({2})", isComplex ? "c" : "", name, operands);
}

static std::string guardDivision(Operation *op, StringRef pattern) {
  APInt divisor;
  if (matchPattern(op->getOperand(1), m_ConstantInt(&divisor)) && divisor.isStrictlyPositive())
    return pattern.str();
  if (!pattern.starts_with("$s"))
    return ("$1 == 0 ? 0 : " + pattern).str();
  // The most negative number overflows when divided by -1.
  StringRef byMinusOne = isa<arith::RemSIOp>(op) ? "0" : "-$u0";
  return llvm::formatv("$1 == 0 ? 0 : $s1 == -1 ? ({0}){1} : {2}",
                       typeName(op->getResult(0).getType()), byMinusOne, pattern);
}

static std::string patternFor(Operation *op) {
  if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
    static constexpr std::array byPredicate = {"$0 == $1",  "$0 != $1",   "$s0 < $s1", "$s0 <= $s1",
                                               "$s0 > $s1", "$s0 >= $s1", "$u0 < $u1", "$u0 <= $u1",
                                               "$u0 > $u1", "$u0 >= $u1"};
    return byPredicate[static_cast<size_t>(compare.getPredicate())];
  }
  if (auto compare = dyn_cast<arith::CmpFOp>(op)) {
    static constexpr std::array byPredicate = {"0",
                                               "$0 == $1",
                                               "$0 > $1",
                                               "$0 >= $1",
                                               "$0 < $1",
                                               "$0 <= $1",
                                               "$0 < $1 || $0 > $1",
                                               "$0 == $0 && $1 == $1",
                                               "!($0 < $1 || $0 > $1)",
                                               "!($0 <= $1)",
                                               "!($0 < $1)",
                                               "!($0 >= $1)",
                                               "!($0 > $1)",
                                               "$0 != $1",
                                               "$0 != $0 || $1 != $1",
                                               "1"};
    return byPredicate[static_cast<size_t>(compare.getPredicate())];
  }
  Type result = op->getResult(0).getType();
  if (isa<arith::FPToSIOp>(op))
    return llvm::formatv("__builtin_trunc($0) >= -0x1p{0} && $0 < 0x1p{0} ? ({1})$0 : 0",
                         gpuopt::widthOf(result) - 1, typeName(result));
  if (isa<arith::FPToUIOp>(op))
    return llvm::formatv("$0 > -1 && $0 < 0x1p{0} ? {1} : 0", gpuopt::widthOf(result),
                         asUnsigned(result, "$0"));
  if (isa<arith::BitcastOp>(op))
    return llvm::formatv("__extension__({{ union {{ {0} from; {1} to; } bits = {{$0}; bits.to; })",
                         typeName(op->getOperand(0).getType()), typeName(result));
  StringRef pattern = patterns().lookup(op->getName().getStringRef());
  if (pattern.empty())
    return libmPattern(op);
  bool divides =
      op->getName().getStringRef().contains("div") || isa<arith::RemSIOp, arith::RemUIOp>(op);
  return divides && result.isIntOrIndex() ? guardDivision(op, pattern) : pattern.str();
}

static std::string expand(StringRef pattern, Operation *op, ArrayRef<std::string> operands) {
  Type first = op->getOperand(0).getType();
  std::string text;
  while (!pattern.empty()) {
    if (pattern.consume_front("$w")) {
      text += std::to_string(gpuopt::widthOf(first));
    } else if (pattern.consume_front("$f")) {
      text += typeName(first).starts_with("double") ? "" : "f";
    } else if (pattern.consume_front("$")) {
      bool isSigned = pattern.consume_front("s"), isUnsigned = pattern.consume_front("u");
      unsigned position = pattern.front() - '0';
      pattern = pattern.drop_front();
      Type type = op->getOperand(position).getType();
      if (isUnsigned)
        text += asUnsigned(type, operands[position]);
      else
        text += isSigned ? asSigned(type, operands[position]) : operands[position];
    } else {
      text += pattern.front();
      pattern = pattern.drop_front();
    }
  }
  return text;
}

SmallVector<std::string> gpuopt::host::translateScalarOp(Operation *op,
                                                         ArrayRef<std::string> operands) {
  if (op->getNumResults() == 0 || op->getNumOperands() == 0)
    return {};
  // The patterns that use `$w` for more than a shift compute in 64 or 128 bits.
  std::string pattern = patternFor(op);
  if (pattern.empty() ||
      (op->getOperand(0).getType().isInteger(128) &&
       (op->getNumResults() > 1 || op->getName().getStringRef().starts_with("math.c"))))
    return {};
  SmallVector<StringRef> parts;
  StringRef(pattern).split(parts, ';', static_cast<int>(op->getNumResults()) - 1);
  SmallVector<std::string> results;
  for (auto [part, type] : llvm::zip(parts, op->getResultTypes())) {
    std::string text = expand(part, op, operands);
    if (type.isInteger(1) && !isa<arith::CmpIOp, arith::CmpFOp, arith::AndIOp, arith::OrIOp,
                                  arith::XOrIOp, arith::SelectOp>(op))
      text = "(" + text + ") & 1";
    // Assignment converts numbers, modulo the width for integers, but no pointer.
    if (isa<MemRefType>(op->getOperand(0).getType()) && type.isIndex())
      text = "(long)" + text;
    results.push_back(text);
  }
  return results;
}
