// Chooses between instructions, approximations and the math library.
#include "Backend.h"

#include "gpuopt/Support/Log.h"
#include "gpuopt/Target/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

namespace gpuopt {
#define GEN_PASS_DEF_LOWERMATHPASS
#include "gpuopt/Target/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;

namespace gpuopt::target {
namespace {

using Results = SmallVector<Value, 2>;

/// The C name of an op that needs the math library, or an empty string.
StringRef getLibraryName(Operation *op) {
  if (isa<arith::RemFOp>(op))
    return "fmod";
  if (isa<math::PowFOp>(op))
    return "pow";
  if (isa<math::AcosOp, math::AcoshOp, math::AsinOp, math::AsinhOp, math::AtanOp, math::Atan2Op,
          math::AtanhOp, math::CbrtOp, math::CosOp, math::CoshOp, math::ErfOp, math::ErfcOp,
          math::ExpOp, math::Exp2Op, math::ExpM1Op, math::LogOp, math::Log10Op, math::Log1pOp,
          math::Log2Op, math::RoundOp, math::SinOp, math::SinhOp, math::TanOp, math::TanhOp>(op))
    return op->getName().stripDialect();
  return {};
}

arith::FastMathFlags getFlags(Operation *op) {
  auto fastMath = dyn_cast<arith::ArithFastMathInterface>(op);
  arith::FastMathFlagsAttr flags = fastMath ? fastMath.getFastMathFlagsAttr() : nullptr;
  return flags ? flags.getValue() : arith::FastMathFlags::none;
}

bool allowsApproximation(Operation *op) {
  auto needed = arith::FastMathFlags::afn;
  if (isa<arith::DivFOp>(op))
    needed = needed | arith::FastMathFlags::arcp;
  return bitEnumContainsAny(getFlags(op), needed);
}

std::optional<double> getConstant(Value value) {
  APFloat constant(0.0);
  if (!matchPattern(value, m_ConstantFloat(&constant)))
    return std::nullopt;
  return constant.convertToDouble();
}

/// For each approximate square root, what it is the root of.
using Radicands = DenseMap<Value, Value>;

/// Lowers one op, element by element.
class MathLowering {
public:
  MathLowering(const Backend &backend, Radicands &radicands, Operation *op)
      : backend(backend), radicands(radicands), op(op), b(op->getLoc(), op),
        isApproximate(allowsApproximation(op) && getElementTypeOrSelf(op->getResult(0)).isF32() &&
                      backend.getTarget().getVendor() != Vendor::simulator) {}

  /// False where the upstream conversion to an LLVM instruction is right.
  bool isNeeded() const {
    if (isApproximate && isa<math::SqrtOp, math::RsqrtOp, arith::DivFOp>(op))
      return true;
    return !getLibraryName(op).empty() ||
           isa<math::SincosOp, math::FPowIOp, math::ClampFOp, math::IsInfOp, math::IsNormalOp>(op);
  }

  void run() {
    auto vector = dyn_cast<VectorType>(op->getResult(0).getType());
    op->replaceAllUsesWith(vector ? lowerEachElement(vector) : lower(op->getOperands()));
    op->erase();
  }

private:
  Results lowerEachElement(VectorType type) {
    SmallVector<ValueRange> operands;
    for (Value operand : op->getOperands())
      operands.push_back(vector::ToElementsOp::create(b, operand).getResults());
    SmallVector<SmallVector<Value>> elements(op->getNumResults());
    for (int64_t i = 0; i < type.getNumElements(); ++i) {
      auto scalars = llvm::map_to_vector(operands, [&](ValueRange all) { return all[i]; });
      for (auto [list, result] : llvm::zip_equal(elements, lower(scalars)))
        list.push_back(result);
    }
    Results results;
    for (ValueRange list : elements)
      results.push_back(vector::FromElementsOp::create(b, type, list));
    return results;
  }

  Results lower(ValueRange operands) {
    Value x = operands[0];
    if (isa<math::SincosOp>(op)) {
      if (isApproximate)
        return {approximate(Approximation::sin, x), approximate(Approximation::cos, x)};
      auto [sine, cosine] = backend.emitSinCos(b, x);
      return {sine, cosine};
    }
    if (Value result = isApproximate ? lowerApproximately(operands) : nullptr)
      return {result};
    return {lowerAccurately(operands)};
  }

  Value lowerAccurately(ValueRange operands) {
    Value x = operands[0];
    if (isa<math::IsInfOp, math::IsNormalOp>(op))
      return LLVM::IsFPClass::create(b, b.getI1Type(), x,
                                     isa<math::IsInfOp>(op) ? llvm::fcInf : llvm::fcNormal);
    if (isa<math::ClampFOp>(op))
      return arith::MaximumFOp::create(b, arith::MinimumFOp::create(b, x, operands[2]),
                                       operands[1]);
    if (isa<math::FPowIOp>(op))
      return callLibrary("pow", {x, arith::SIToFPOp::create(b, x.getType(), operands[1])});
    if (isa<math::PowFOp>(op) && getConstant(op->getOperand(1)) == 2.0)
      return multiply(x, x);
    return callLibrary(getLibraryName(op), operands);
  }

  /// Returns null if the hardware has no approximation.
  Value lowerApproximately(ValueRange operands) {
    using enum Approximation;
    Value x = operands[0];
    return llvm::TypeSwitch<Operation *, Value>(op)
        .Case([&](math::SinOp) { return approximate(sin, x); })
        .Case([&](math::CosOp) { return approximate(cos, x); })
        .Case([&](math::TanOp) {
          Value sine = approximate(sin, x);
          return multiply(sine, approximate(reciprocal, approximate(cos, x)));
        })
        .Case([&](math::Exp2Op) { return approximate(exp2, x); })
        .Case([&](math::ExpOp) { return approximate(exp2, scale(x, std::numbers::log2e)); })
        .Case([&](math::Log2Op) { return approximate(log2, x); })
        .Case([&](math::LogOp) { return scale(approximate(log2, x), std::numbers::ln2); })
        .Case([&](math::Log10Op) {
          return scale(approximate(log2, x), std::numbers::ln2 / std::numbers::ln10);
        })
        .Case([&](math::SqrtOp) { return approximate(sqrt, x); })
        .Case([&](math::RsqrtOp) { return approximate(rsqrt, x); })
        .Case([&](math::PowFOp) { return approximatePower(x); })
        .Case([&](arith::DivFOp) { return approximateQuotient(x, operands[1]); })
        .Default([](Operation *) { return nullptr; });
  }

  /// The logarithm is NaN for a negative base, which is right only if the exponent has a fraction.
  Value approximatePower(Value base) {
    constexpr double maxMultiplied = 8;
    std::optional<double> exponent = getConstant(op->getOperand(1));
    if (!exponent)
      return nullptr;
    if (*exponent != std::trunc(*exponent))
      return approximate(Approximation::exp2,
                         scale(approximate(Approximation::log2, base), *exponent));
    if (*exponent == 0 || std::abs(*exponent) > maxMultiplied)
      return nullptr;
    Value power = base;
    for (int factors = 1; factors < std::abs(*exponent); ++factors)
      power = multiply(power, base);
    return *exponent > 0 ? power : approximate(Approximation::reciprocal, power);
  }

  /// A product with the reciprocal, which LLVM can share between divisions and hoist from loops.
  Value approximateQuotient(Value dividend, Value divisor) {
    if (std::optional<double> constant = getConstant(op->getOperand(1)))
      return scale(dividend, 1 / *constant);
    if (Value radicand = radicands.lookup(divisor))
      return multiply(dividend, approximate(Approximation::rsqrt, radicand));
    return multiply(dividend, approximate(Approximation::reciprocal, divisor));
  }

  Value approximate(Approximation function, Value x) {
    assert(isApproximate && x.getType().isF32());
    logDecision(op->getLoc(), "this {0} uses an approximate instruction", op->getName());
    Value result = backend.emitApproximation(b, function, x);
    if (function == Approximation::sqrt)
      radicands[result] = x;
    return result;
  }

  Value callLibrary(StringRef name, ValueRange operands) {
    Type type = operands[0].getType();
    logDecision(op->getLoc(), "this {0} calls the library's '{1}'", op->getName(), name);
    return callFunction(b, backend.getMathFunction(name, type.isF32()), type, operands);
  }

  Value multiply(Value x, Value y) { return b.createOrFold<arith::MulFOp>(x, y, getFlags(op)); }

  Value scale(Value x, double factor) {
    return multiply(x, arith::ConstantOp::create(b, b.getFloatAttr(x.getType(), factor)));
  }

  const Backend &backend;
  Radicands &radicands;
  Operation *op;
  Builder b;
  bool isApproximate;
};

/// A call of a function without a body is one of C's math library.
void lowerLibraryCall(const Backend &backend, func::CallOp call) {
  StringRef name = call.getCallee();
  bool isFloat = llvm::any_of(call.getOperandTypes(), llvm::IsaPred<Float32Type>);
  if (isFloat)
    name.consume_back("f");
  Builder b(call.getLoc(), call);
  call.getResult(0).replaceAllUsesWith(
      callFunction(b, backend.getMathFunction(name, isFloat), call.getType(0), call.getOperands()));
  call.erase();
}

/// Rounding downward drops the same fraction as the floor does, which is a much slower instruction.
void absorbFloor(const Backend &backend, math::FmaOp sum) {
  auto floor = sum.getA().getDefiningOp<math::FloorOp>();
  if (!floor || !sum->hasAttr(attr::lastPlace))
    return;
  Builder b(sum.getLoc(), sum);
  if (Value result = backend.emitFmaDownward(b, {floor.getOperand(), sum.getB(), sum.getC()})) {
    sum.replaceAllUsesWith(result);
    sum.erase();
  }
}

struct LowerMathPass : BackendPass<impl::LowerMathPassBase<LowerMathPass>> {
  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    std::unique_ptr<Backend> backend = Backend::create(module);
    if (!backend)
      return signalPassFailure();

    module.walk([&](math::FmaOp sum) { absorbFloor(*backend, sum); });
    Radicands radicands;
    module.walk([&](Operation *op) {
      if (op->getNumResults() == 0 || op->getNumOperands() == 0)
        return;
      if (auto call = dyn_cast<func::CallOp>(op)) {
        if (call.getNumResults() == 1 &&
            module.lookupSymbol<func::FuncOp>(call.getCallee()).isDeclaration())
          lowerLibraryCall(*backend, call);
        return;
      }
      MathLowering lowering(*backend, radicands, op);
      if (!lowering.isNeeded())
        return;
      if (isa<Float32Type, Float64Type>(getElementTypeOrSelf(op->getOperand(0))))
        return lowering.run();
      emitError(op->getLoc()) << "'" << op->getName() << "' is supported on float and double only";
      signalPassFailure();
    });
    for (auto function : llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
      if (function.isDeclaration() && function.symbolKnownUseEmpty(module))
        function.erase();
  }
};

} // namespace
} // namespace gpuopt::target
