#include "Intervals.h"

using namespace mlir;

namespace gpuopt::kernel {

/// The host need not tighten a range that is this small already.
constexpr int64_t smallRange = 1 << 12;

Value Intervals::materialize(Bound bound) {
  return bound.value && bound.constant == 0 ? bound.value
                                            : host.add(bound.value, host.index(bound.constant));
}

Intervals::Bound Intervals::add(Bound a, Bound b) {
  return {host.add(a.value, b.value), a.constant + b.constant};
}

Intervals::Bound Intervals::multiply(Bound a, Bound b) {
  if (!a.value)
    std::swap(a, b);
  if (b.value)
    return {host.multiply(materialize(a), materialize(b))};
  if (!a.value || b.constant == 0)
    return {nullptr, a.constant * b.constant};
  return {host.binary<arith::MulIOp>(a.value, b.constant), a.constant * b.constant};
}

Intervals::Bound Intervals::extreme(Bound a, Bound b, bool greatest) {
  if (a.value == b.value)
    return (a.constant > b.constant) == greatest ? a : b;
  return {greatest ? host.binary<arith::MaxSIOp>(materialize(a), materialize(b))
                   : host.binary<arith::MinSIOp>(materialize(a), materialize(b))};
}

Intervals::Interval Intervals::multiply(Interval a, Interval b) {
  auto isConstant = [](Interval x) {
    return !x.low.value && !x.high.value && x.low.constant == x.high.constant;
  };
  auto isNonNegative = [](Interval x) { return !x.low.value && x.low.constant >= 0; };
  if (isConstant(a))
    std::swap(a, b);
  if (isConstant(b) && b.low.constant < 0)
    std::swap(a.low, a.high);
  if (isConstant(b) || (isNonNegative(a) && isNonNegative(b)))
    return {multiply(a.low, b.low), multiply(a.high, b.high)};
  std::array corners = {multiply(a.low, b.low), multiply(a.low, b.high), multiply(a.high, b.low),
                        multiply(a.high, b.high)};
  auto among = [&](bool greatest) {
    Bound first = extreme(corners[0], corners[1], greatest);
    return extreme(first, extreme(corners[2], corners[3], greatest), greatest);
  };
  return {among(false), among(true)};
}

void Intervals::check(Interval interval) {
  int64_t &low = lows.try_emplace(interval.low.value, interval.low.constant).first->second;
  low = std::min(low, interval.low.constant);
  int64_t &high = highs.try_emplace(interval.high.value, interval.high.constant).first->second;
  high = std::max(high, interval.high.constant);
}

std::optional<Intervals::Interval> Intervals::of(Value index) {
  if (auto found = known.find(index); found != known.end())
    return found->second;
  KnownRange range = ranges.of(index);
  Interval fixed = {{nullptr, range.low}, {nullptr, range.high}};
  std::optional<Interval> interval;
  if (getConstantIntValue(index)) {
    interval = fixed;
  } else if (isDefinedOutside(index, launch)) {
    interval = {{index}, {index}};
  } else if (auto argument = dyn_cast<BlockArgument>(index)) {
    interval = ofArgument(argument);
  } else if (Operation *op = index.getDefiningOp(); isa<arith::ArithDialect>(op->getDialect())) {
    SmallVector<Interval, 2> operands;
    for (Value operand : op->getOperands().take_back(2))
      if (std::optional<Interval> part = operand.getType().isIndex() ? of(operand) : std::nullopt)
        operands.push_back(*part);
    if (operands.size() == 2 && (interval = ofOp(op, operands))) {
      derived.insert(index);
      interval->fromData = operands[0].fromData || operands[1].fromData;
    }
  }

  if (!interval || interval->fromData) {
    fixed.fromData = true;
    interval = range.fits32Bits() ? std::optional(fixed) : std::nullopt;
  } else if (range.within(-smallRange, smallRange)) {
    interval = fixed;
  } else if (!llvm::isInt<32>(interval->low.constant) ||
             !llvm::isInt<32>(interval->high.constant)) {
    interval = std::nullopt;
  } else {
    if (range.low >= 0 && range.low <= INT32_MAX)
      interval->low = fixed.low;
    if (!range.fits32Bits())
      check(*interval);
  }
  if (!interval)
    derived.erase(index);
  return known[index] = interval;
}

std::optional<Intervals::Interval> Intervals::ofArgument(BlockArgument argument) {
  Bound minusOne = {nullptr, -1};
  if (argument.getOwner()->getParentOp() == launch && argument.getArgNumber() < 6) {
    std::optional<Interval> size = of(launch->getOperand(argument.getArgNumber()));
    return size ? std::optional(Interval{{}, add(size->high, minusOne)}) : std::nullopt;
  }
  scf::ForOp loop = loopCountedBy(argument);
  if (!loop || loop.getUnsignedCmp())
    return std::nullopt;
  std::optional<Interval> begin = of(loop.getLowerBound());
  std::optional<Interval> end = of(loop.getUpperBound());
  std::optional<Interval> step = of(loop.getStep());
  if (!begin || !end || !step)
    return std::nullopt;
  Interval counter = {begin->low, add(end->high, minusOne),
                      begin->fromData || end->fromData || step->fromData};
  // The counter steps past the end once.
  Bound past = add(counter.high, step->high);
  if (!llvm::isInt<32>(past.constant) || (counter.fromData && past.value))
    return std::nullopt;
  check({{}, past});
  derived.insert(argument);
  return counter;
}

std::optional<Intervals::Interval> Intervals::ofOp(Operation *op, ArrayRef<Interval> operands) {
  Interval lhs = operands[0];
  Interval rhs = operands[1];
  if (isa<arith::SubIOp>(op))
    rhs = multiply(rhs, Interval{{nullptr, -1}, {nullptr, -1}});
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    return Interval{add(lhs.low, rhs.low), add(lhs.high, rhs.high)};
  if (isa<arith::MulIOp>(op))
    return multiply(lhs, rhs);
  if (isa<arith::MinSIOp, arith::MaxSIOp, arith::SelectOp>(op))
    return Interval{extreme(lhs.low, rhs.low, isa<arith::MaxSIOp>(op)),
                    extreme(lhs.high, rhs.high, !isa<arith::MinSIOp>(op))};
  if (isa<arith::AndIOp>(op) && ranges.of(op->getOperand(1)).low >= 0)
    return Interval{{}, rhs.high};
  return ofDivision(op, lhs, rhs);
}

std::optional<Intervals::Interval> Intervals::ofDivision(Operation *op, Interval lhs,
                                                         Interval rhs) {
  auto divide = [&](Bound dividend, Bound divisor) -> Bound {
    if (!dividend.value && !divisor.value)
      return {nullptr, dividend.constant / divisor.constant};
    return {host.binary<arith::DivSIOp>(materialize(dividend), materialize(divisor))};
  };
  Bound one = {nullptr, 1};
  Bound minusOne = {nullptr, -1};
  if (isa<arith::RemUIOp>(op))
    return Interval{{}, add(rhs.high, minusOne)};
  if (isa<arith::DivUIOp>(op)) {
    // A divisor from the host is exact, even where its interval has been widened to a constant.
    Value divisor = op->getOperand(1);
    Bound least = rhs.high.value == divisor ? Bound{divisor} : rhs.low;
    return Interval{{}, divide(lhs.high, extreme(least, one, true))};
  }

  int64_t constant = getConstantIntValue(op->getOperand(1)).value_or(0);
  if (isa<arith::ShRSIOp>(op))
    constant = constant < 31 && constant > 0 ? int64_t{1} << constant : 0;
  if (constant > 0 && isa<arith::RemSIOp>(op))
    return Interval{{nullptr, 1 - constant}, {nullptr, constant - 1}};
  // However a quotient is rounded, it is within 1 of the truncated one.
  if (constant > 0 &&
      isa<arith::DivSIOp, arith::FloorDivSIOp, arith::CeilDivSIOp, arith::ShRSIOp>(op))
    return Interval{add(divide(lhs.low, {nullptr, constant}), minusOne),
                    add(divide(lhs.high, {nullptr, constant}), one)};
  return std::nullopt;
}

Value Intervals::condition() {
  ImplicitLocOpBuilder builder(launch.getLoc(), launch);
  Value all = arith::ConstantIntOp::create(builder, 1, 1);
  auto compare = [&](Value value, arith::CmpIPredicate predicate, int64_t limit) {
    Value holds = arith::CmpIOp::create(builder, predicate, value,
                                        arith::ConstantIndexOp::create(builder, limit));
    all = builder.createOrFold<arith::AndIOp>(holds, all);
  };
  for (auto [value, constant] : lows)
    if (value && ranges.of(value).low < INT32_MIN - constant)
      compare(value, arith::CmpIPredicate::sge, INT32_MIN - constant);
  for (auto [value, constant] : highs)
    if (value && ranges.of(value).high > INT32_MAX - constant)
      compare(value, arith::CmpIPredicate::sle, INT32_MAX - constant);
  return all;
}

} // namespace gpuopt::kernel
