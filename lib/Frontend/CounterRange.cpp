// The range of a counted loop.
//
// Limits of up to 32 bits are added, negated and compared as `index`, which cannot overflow. That
// fails for LONG_MAX + 1, for SIZE_MAX, and for a negative start in an unsigned test. Such a loop
// makes its first test as the C does, and ends at `begin + span`, where the span is an unsigned
// 64-bit distance.

#include "CounterRange.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace gpuopt::frontend {

bool wrapsAround(QualType type, const clang::ASTContext &ast) {
  return !isSigned(type) || ast.getTypeSize(type) < ast.getTypeSize(ast.IntTy) ||
         ast.getLangOpts().isSignedOverflowDefined();
}

static bool isSmallConstant(Value value) {
  std::optional<int64_t> known = constantOf(value);
  return known && llvm::isInt<31>(*known);
}

/// Whether a number may need more than 32 bits.
static bool isWide(Value value) {
  return value && value.getType().isInteger(64) && !isSmallConstant(value) &&
         !isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(value.getDefiningOp());
}

static bool needsSpan(const Emitter &b, const LoopHeader &header) {
  const CountedLoop &loop = header.loop;
  Value start = header.start.value;
  if (!start || loop.form == CountedLoop::Form::WrapsBelowZero)
    return false;
  std::optional<int64_t> step = constantOf(header.step);
  if (step ? *step > maxSmallStep && start.getType().isInteger(64)
           : b.ast.getTypeSize(loop.step->getType()) == 64 || isWide(header.limits[0].bound.value))
    return true;
  auto isSmallCount = [](Value value) { return isSmallConstant(value) && constantOf(value) >= 0; };
  return llvm::any_of(header.limits, [&](const LoopHeader::Limit &limit) {
    Value offset = limit.offset.value;
    if (offset && wrapsAround(limit.offset.type, b.ast) &&
        !(isSmallCount(start) && isSmallCount(offset)))
      return true;
    if (!isSigned(limit.bound.type))
      return limit.bound.value.getType().isInteger(64) ||
             (isSigned(header.start.type) && !isSmallCount(start));
    if (limit.op == clang::BO_NE && wrapsAround(limit.bound.type, b.ast))
      return true;
    return (header.limits.size() > 1 || loop.isDownward || offset) &&
           (isWide(start) || isWide(limit.bound.value) || isWide(offset));
  });
}

LoopRange::LoopRange(Emitter &b, const LoopHeader &header) : step(header.step), b(b) {
  const CountedLoop &loop = header.loop;
  if (loop.form == CountedLoop::Form::WrapsBelowZero) {
    begin = b.subtract(b.index(1), toIndex(b, header.limits[0].bound));
    end = b.index(1);
    return;
  }
  begin = header.start.value ? toIndex(b, header.start) : b.index(0);
  if (loop.isDownward)
    begin = b.subtract(b.index(0), begin);
  bool stepsInTest = loop.form == CountedLoop::Form::StepsInTest;
  if (stepsInTest)
    begin = b.add(begin, step);

  if (needsSpan(b, header)) {
    measure(header);
  } else {
    end = endOf(header, header.limits[0]);
    for (const LoopHeader::Limit &limit : llvm::drop_begin(header.limits))
      end = arith::MinSIOp::create(b, end, endOf(header, limit));
    if (stepsInTest)
      end = b.add(end, step);
  }

  // A step that is not positive would never reach the end.
  if (!constantOf(step))
    step = runs && !isSigned(loop.step->getType())
               ? Value(arith::MaxUIOp::create(b, step, b.index(1)))
               : arith::MaxSIOp::create(b, step, b.index(1));
}

Value LoopRange::endOf(const LoopHeader &header, const LoopHeader::Limit &limit) {
  Value bound = header.start.value ? toIndex(b, limit.bound) : limit.bound.value;
  if (limit.offset.value) {
    Value offset = toIndex(b, limit.offset);
    bound = limit.subtractsOffset ? b.add(bound, offset) : b.subtract(bound, offset);
  }
  if (header.loop.isDownward)
    bound = b.subtract(b.index(0), bound);
  return limit.isInclusive() ? b.add(bound, b.index(1)) : bound;
}

void LoopRange::measure(const LoopHeader &header) {
  Type wide = b.getI64Type();
  auto converted = [&](Number number, QualType type) {
    Value value = convert(b, number, type);
    if (isSmallConstant(number.value) && constantOf(number.value) >= 0)
      value = b.integer(value.getType(), *constantOf(number.value));
    return Number{value, type};
  };
  auto folded = [&](Value value) {
    SmallVector<Value> results;
    return succeeded(b.tryFold(value.getDefiningOp(), results)) && !results.empty() ? results[0]
                                                                                    : value;
  };
  Value span;
  for (const LoopHeader::Limit &limit : header.limits) {
    Number first = header.start;
    if (limit.offset.value) {
      first = converted(first, limit.offset.type);
      first.value = folded(applyBinary(b, limit.subtractsOffset ? clang::BO_Sub : clang::BO_Add,
                                       first, limit.offset));
    }
    first = converted(first, limit.bound.type);
    Value passes = folded(compare(b, limit.op, first, limit.bound));
    Value distance = header.loop.isDownward
                         ? b.createOrFold<arith::SubIOp>(first.value, limit.bound.value)
                         : b.createOrFold<arith::SubIOp>(limit.bound.value, first.value);
    if (distance.getType() != wide)
      distance = b.createOrFold<arith::ExtUIOp>(wide, distance);
    Value from = header.loop.isDownward ? limit.bound.value : first.value;
    // These distances are 0 where the test fails.
    if (header.limits.size() == 1 &&
        (limit.op == clang::BO_NE ||
         (!limit.isInclusive() && !isSigned(first.type) && constantOf(from) == 0)))
      span = distance;
    if (!limit.isInclusive())
      distance = b.createOrFold<arith::SubIOp>(distance, b.integer(wide, 1));
    runs = runs ? b.createOrFold<arith::AndIOp>(runs, passes) : passes;
    reach = reach ? b.createOrFold<arith::MinUIOp>(reach, distance) : distance;
  }
  if (!span)
    span = b.createOrFold<arith::SelectOp>(
        runs, b.createOrFold<arith::AddIOp>(reach, b.integer(wide, 1)), b.integer(wide, 0));
  if (isSmallConstant(begin) && isSmallConstant(span)) {
    end = b.index(*constantOf(begin) + *constantOf(span));
    return;
  }
  end = arith::IndexCastUIOp::create(b, b.getIndexType(), span);
  if (constantOf(begin) != 0)
    end = arith::AddIOp::create(b, begin, end);
}

bool LoopRange::hasPlainStep() const {
  std::optional<int64_t> known = constantOf(step);
  return known && (!runs || *known <= maxSmallStep);
}

Value LoopRange::tripCount() {
  if (!runs) {
    Value span = b.subtract(arith::MaxSIOp::create(b, end, begin), begin);
    return b.createOrFold<arith::DivSIOp>(b.add(span, b.subtract(step, b.index(1))), step);
  }
  Type wide = b.getI64Type();
  Value distance = b.createOrFold<arith::SelectOp>(runs, reach, b.integer(wide, 0));
  Value steps =
      b.createOrFold<arith::DivUIOp>(distance, b.createOrFold<arith::IndexCastUIOp>(wide, step));
  Value trips = b.createOrFold<arith::SelectOp>(
      runs, b.createOrFold<arith::AddIOp>(steps, b.integer(wide, 1)), b.integer(wide, 0));
  return b.createOrFold<arith::IndexCastUIOp>(b.getIndexType(), trips);
}

Value LoopRange::after(Value trips) {
  if (!runs)
    return b.add(begin, b.multiply(trips, step));
  return b.createOrFold<arith::AddIOp>(b.createOrFold<arith::MulIOp>(trips, step), begin);
}

Value LoopRange::last() {
  if (constantOf(step) != 1)
    return after(tripCount());
  return runs ? end : arith::MaxSIOp::create(b, begin, end);
}

} // namespace gpuopt::frontend
