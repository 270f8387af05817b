#include "Extremes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <cmath>

using namespace mlir;
using Integers = arith::CmpIPredicate;
using Reals = arith::CmpFPredicate;

namespace gpuopt {

static bool isUnsigned(Operation *op) {
  return isa<arith::ExtUIOp, arith::IndexCastUIOp, arith::UIToFPOp, arith::FPToUIOp, arith::DivUIOp,
             arith::ShRUIOp>(op);
}

static bool isSignedCast(Operation *op) {
  return isa<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(op);
}

/// The bits that the bounds of an integer may take. Their products then fit 64 bits.
static unsigned trustedBits(Type type) {
  return type.isIndex() ? 32 : std::min(type.getIntOrFloatBitWidth(), 32U);
}

bool isMonotonic(Operation *op) {
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::ShRSIOp, arith::ShRUIOp>(op))
    return getConstantIntValue(op->getOperand(1)).value_or(0) > 0;
  return isSignedCast(op) || isUnsigned(op) ||
         isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::MinSIOp, arith::MaxSIOp,
             arith::SIToFPOp, arith::FPToSIOp, arith::ExtFOp, arith::TruncFOp, arith::AddFOp,
             arith::SubFOp, arith::MulFOp, arith::DivFOp, arith::NegFOp, arith::MinNumFOp,
             arith::MaxNumFOp, arith::SelectOp, math::FmaOp, math::SqrtOp, math::FloorOp,
             math::CeilOp, math::TruncOp, math::RoundOp, math::RoundEvenOp>(op);
}

Value castInteger(ImplicitLocOpBuilder &builder, Value value, Type type) {
  Type from = value.getType();
  if (from == type)
    return value;
  if (from.isIndex() || type.isIndex())
    return arith::IndexCastOp::create(builder, type, value);
  if (from.getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return arith::ExtSIOp::create(builder, type, value);
  return arith::TruncIOp::create(builder, type, value);
}

Extremes::Extremes(ImplicitLocOpBuilder &builder)
    : builder(builder), valid(arith::ConstantIntOp::create(builder, 1, 1)) {}

void Extremes::require(Value condition) {
  valid = builder.createOrFold<arith::AndIOp>(condition, valid);
}

void Extremes::requireWithin(Value integer, int64_t least, int64_t most) {
  Value wide = castInteger(builder, integer, builder.getI64Type());
  for (auto [predicate, limit] : {std::pair(Integers::sge, least), std::pair(Integers::sle, most)})
    require(arith::CmpIOp::create(builder, predicate, wide,
                                  arith::ConstantIntOp::create(builder, limit, 64)));
}

void Extremes::requireFit(Value integer, Type type) {
  requireWithin(integer, llvm::minIntN(trustedBits(type)), llvm::maxIntN(trustedBits(type)));
}

Value Extremes::real(Type type, double value) {
  return arith::ConstantOp::create(builder, builder.getFloatAttr(type, value));
}

void Extremes::setInput(Value input, Range range) {
  ranges[input] = range;
  if (input.getType().isIndex() || input.getType().isInteger(64)) {
    requireFit(range.low, input.getType());
    requireFit(range.high, input.getType());
  }
}

/// Keeps the operands away from where `op` jumps.
void Extremes::requireDomain(Operation *op) {
  if (isa<arith::DivFOp>(op)) {
    Range divisor = of(op->getOperand(1));
    Value zero = real(divisor.low.getType(), 0);
    Value isPositive = arith::CmpFOp::create(builder, Reals::OGT, divisor.low, zero);
    Value isNegative = arith::CmpFOp::create(builder, Reals::OLT, divisor.high, zero);
    require(arith::OrIOp::create(builder, isPositive, isNegative));
  } else if (isUnsigned(op)) {
    Value low = of(op->getOperand(0)).low;
    if (isa<FloatType>(low.getType()))
      require(arith::CmpFOp::create(builder, Reals::OGT, low, real(low.getType(), -1)));
    else
      requireWithin(low, 0, INT32_MAX);
  }
}

/// The result of `op` at one corner. It is never poison, whatever the operands are.
Value Extremes::evaluate(Operation *op, SmallVector<Value> operands) {
  Type type = op->getResult(0).getType();
  Type from = operands.front().getType();
  if (isSignedCast(op)) {
    requireFit(operands.front(), type);
    return castInteger(builder, operands.front(), type);
  }
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op)) {
    Value size = math::AbsFOp::create(builder, operands.front());
    Value limit = real(from, std::ldexp(1.0, static_cast<int>(trustedBits(type)) - 1));
    Value fits = arith::CmpFOp::create(builder, Reals::OLT, size, limit);
    require(fits);
    Value tamed = arith::SelectOp::create(builder, fits, operands.front(), real(from, 0));
    return arith::FPToSIOp::create(builder, type, tamed);
  }
  if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op)) {
    for (Value &operand : operands)
      operand = castInteger(builder, operand, builder.getI64Type());
    OperationState wide(builder.getLoc(), op->getName(), operands, builder.getI64Type());
    Value result = builder.OpBuilder::create(wide)->getResult(0);
    requireFit(result, type);
    return castInteger(builder, result, type);
  }
  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  Value result = copy->getResult(0);
  if (isa<FloatType>(type)) {
    Value size = math::AbsFOp::create(builder, result);
    require(arith::CmpFOp::create(builder, Reals::OLT, size, real(type, HUGE_VAL)));
  }
  return result;
}

Extremes::Range Extremes::join(Range range, Value value) {
  if (!range.low)
    return {value, value};
  if (isa<FloatType>(value.getType()))
    return {arith::MinNumFOp::create(builder, range.low, value),
            arith::MaxNumFOp::create(builder, range.high, value)};
  return {arith::MinSIOp::create(builder, range.low, value),
          arith::MaxSIOp::create(builder, range.high, value)};
}

Extremes::Range Extremes::of(Value value) {
  if (auto found = ranges.find(value); found != ranges.end())
    return found->second;
  Operation *op = value.getDefiningOp();
  SmallVector<SmallVector<Value>> corners(1);
  for (Value operand : op->getOperands()) {
    Range range = of(operand);
    for (size_t at = 0, count = corners.size(); at < count; ++at) {
      if (range.low != range.high) {
        SmallVector<Value> other = corners[at];
        other.push_back(range.high);
        corners.push_back(other);
      }
      corners[at].push_back(range.low);
    }
  }
  requireDomain(op);
  Range range;
  for (const SmallVector<Value> &corner : corners)
    range = join(range, evaluate(op, corner));
  return ranges[value] = range;
}

} // namespace gpuopt
