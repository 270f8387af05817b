#include "StaticRanges.h"

using namespace mlir;

namespace gpuopt::kernel {

static bool isInfinite(int64_t end) { return end == INT64_MIN || end == INT64_MAX; }

static int64_t addEnds(int64_t a, int64_t b, int64_t outwards) {
  int64_t sum = 0;
  return isInfinite(a) || isInfinite(b) || llvm::AddOverflow(a, b, sum) ? outwards : sum;
}

static int64_t multiplyEnds(int64_t a, int64_t b) {
  int64_t product = 0;
  if (a == 0 || b == 0)
    return 0;
  if (isInfinite(a) || isInfinite(b) || llvm::MulOverflow(a, b, product))
    return (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
  return product;
}

KnownRange KnownRange::operator+(KnownRange other) const {
  return {addEnds(low, other.low, INT64_MIN), addEnds(high, other.high, INT64_MAX)};
}

KnownRange KnownRange::operator*(KnownRange other) const {
  auto [least, most] = std::minmax({multiplyEnds(low, other.low), multiplyEnds(low, other.high),
                                    multiplyEnds(high, other.low), multiplyEnds(high, other.high)});
  return {least, most};
}

KnownRange Ranges::of(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  KnownRange range;
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    range = {*constant, *constant};
  else if (auto argument = dyn_cast<BlockArgument>(value))
    range = ofArgument(argument);
  else
    range = ofResult(value.getDefiningOp());

  // The integers of the C may wrap around.
  if (auto type = dyn_cast<IntegerType>(value.getType())) {
    unsigned width = std::min(type.getWidth(), 64U);
    KnownRange all = {llvm::minIntN(width), llvm::maxIntN(width)};
    if (!range.within(all.low, all.high) || isInfinite(range.low) || isInfinite(range.high))
      range = all;
  }
  return known[value] = range;
}

KnownRange Ranges::ofArgument(BlockArgument argument) {
  Operation *owner = argument.getOwner()->getParentOp();
  unsigned number = argument.getArgNumber();
  auto upTo = [](int64_t low, int64_t end) -> KnownRange {
    return {low, std::max(low, addEnds(end, -1, INT64_MAX))};
  };
  if (auto launch = dyn_cast<gpu::LaunchOp>(owner); launch && number < 6) {
    // The block ids and the thread ids are in the order of the sizes.
    int64_t size = of(launch->getOperand(launch.getAsyncDependencies().size() + number)).high;
    return upTo(0, number < 3 && hasFallback(launch) ? std::min(size, maxGrid[number]) : size);
  }
  auto loop = dyn_cast<scf::ForOp>(owner);
  if (!loop || number != 0 || loop.getUnsignedCmp())
    return {};
  KnownRange first = of(loop.getLowerBound());
  KnownRange range = upTo(first.low, of(loop.getUpperBound()).high);
  int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
  if (step > 1 && first.low == first.high && range.fits32Bits())
    range.high -= (range.high - range.low) % step;
  return range;
}

KnownRange Ranges::ofDivision(Operation *op) {
  KnownRange a = of(op->getOperand(0));
  KnownRange b = of(op->getOperand(1));
  if (isa<arith::ShRSIOp>(op)) {
    if (b.low != b.high || !b.within(0, 62))
      return {};
    b.low = b.high = int64_t{1} << b.low;
  }
  if (isa<arith::DivUIOp, arith::RemUIOp>(op) && op->getResult(0).getType().isIndex()) {
    a = {std::max<int64_t>(a.low, 0), std::max<int64_t>(a.high, 0)};
    b = {std::max<int64_t>(b.low, 1), std::max<int64_t>(b.high, 1)};
  }
  if (b.low < 1)
    return {};
  if (isa<arith::RemUIOp, arith::RemSIOp>(op)) {
    int64_t most = addEnds(b.high, -1, INT64_MAX);
    if (a.low >= 0)
      return {0, std::min(a.high, most)};
    return isa<arith::RemUIOp>(op) ? KnownRange{0, most} : KnownRange{0, most} * KnownRange{-1, 1};
  }
  if (a.low >= 0)
    return {a.low / b.high, isInfinite(a.high) ? a.high : a.high / b.low};
  if (isa<arith::DivUIOp>(op))
    return {};
  return {isInfinite(a.low) ? a.low : llvm::divideFloorSigned(a.low, b.low),
          isInfinite(a.high) ? a.high : std::max<int64_t>(a.high / b.low, 0)};
}

KnownRange Ranges::ofResult(Operation *op) {
  auto operand = [&](unsigned i) { return of(op->getOperand(i)); };
  if (isa<arith::AddIOp>(op))
    return operand(0) + operand(1);
  if (isa<arith::SubIOp>(op))
    return operand(0) + operand(1) * KnownRange{-1, -1};
  if (isa<arith::MulIOp>(op))
    return operand(0) * operand(1);
  if (isa<arith::DivUIOp, arith::DivSIOp, arith::FloorDivSIOp, arith::ShRSIOp, arith::RemUIOp,
          arith::RemSIOp>(op))
    return ofDivision(op);
  if (isa<arith::MinSIOp>(op))
    return {std::min(operand(0).low, operand(1).low), std::min(operand(0).high, operand(1).high)};
  if (isa<arith::MaxSIOp>(op))
    return {std::max(operand(0).low, operand(1).low), std::max(operand(0).high, operand(1).high)};
  if (isa<arith::SelectOp>(op))
    return {std::min(operand(1).low, operand(2).low), std::max(operand(1).high, operand(2).high)};
  if (isa<arith::AndIOp>(op) && operand(1).low >= 0)
    return {0, operand(1).high};
  if (isa<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(op))
    return operand(0);
  if (isa<arith::IndexCastUIOp, arith::ExtUIOp>(op)) {
    if (operand(0).low >= 0)
      return operand(0);
    auto source = dyn_cast<IntegerType>(op->getOperand(0).getType());
    if (source && source.getWidth() < 63)
      return {0, (int64_t{1} << source.getWidth()) - 1};
  }
  return {};
}

} // namespace gpuopt::kernel
