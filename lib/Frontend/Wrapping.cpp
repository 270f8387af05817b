// Counters that may step past the end of their type.
//
// Most of them then never reach their limit: a step that is a power of two comes back to the values
// that passed the test before. Such a loop has no result to match. For the others the stub checks
// that the limit leaves room for one more step.

#include "CounterRange.h"

#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Support/Widths.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt::frontend {
namespace {

/// Builds tests in the prologue. A null value stands for what the arguments cannot tell.
class Tests {
public:
  Tests(Emitter &b, Prologue &prologue, const LoopHeader &header)
      : b(b), prologue(prologue), header(header) {}

  /// Whether the step after the last one that `limit` allows stays within `type`.
  Value leavesRoom(const LoopHeader::Limit &limit, QualType type);
  Value isAtMost(Value value, uint64_t most) { return isAtMost(ceiling(value), number(most)); }
  Value either(Value first, Value second);

private:
  Value ceiling(Value value, int depthLeft = 8);
  Value ceilingOfOp(Operation *op, int depthLeft);
  Value signedCeiling(Value hoisted);
  Value isAtMost(Value ceiling, Value most);
  Value number(uint64_t value) { return b.integer(b.getI64Type(), static_cast<int64_t>(value)); }

  Emitter &b;
  Prologue &prologue;
  const LoopHeader &header;
};

} // namespace

static uint64_t greatestOf(QualType type, const clang::ASTContext &ast) {
  return llvm::maxUIntN(ast.getTypeSize(type) - (isSigned(type) ? 1 : 0));
}

Value Tests::isAtMost(Value ceiling, Value most) {
  return ceiling ? b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ule, ceiling, most)
                 : nullptr;
}

Value Tests::either(Value first, Value second) {
  if (!first || constantOf(first) == 0)
    return second && constantOf(second) != 0 ? second : nullptr;
  return second && !constantOf(first) ? b.createOrFold<arith::OrIOp>(first, second) : first;
}

/// An `i64` that `value`, read as unsigned, never exceeds.
Value Tests::ceiling(Value value, int depthLeft) {
  value = prologue.contentsOf(value);
  if (Value hoisted = prologue.hoist(value)) {
    if (hoisted.getType().isIndex())
      return b.createOrFold<arith::IndexCastUIOp>(b.getI64Type(), hoisted);
    return widthOf(hoisted) == 64 ? hoisted
                                  : b.createOrFold<arith::ExtUIOp>(b.getI64Type(), hoisted);
  }
  if (depthLeft == 0)
    return nullptr;
  if (Operation *op = value.getDefiningOp())
    return ceilingOfOp(op, depthLeft - 1);
  scf::ForOp loop = scf::getForInductionVarOwner(value);
  if (!loop || constantOf(loop.getLowerBound()).value_or(-1) < 0)
    return nullptr;
  Value end = prologue.hoist(loop.getUpperBound());
  return end ? signedCeiling(end) : ceiling(loop.getUpperBound(), depthLeft - 1);
}

Value Tests::signedCeiling(Value hoisted) {
  return ceiling(b.createOrFold<arith::MaxSIOp>(hoisted, b.integer(hoisted.getType(), 0)));
}

Value Tests::ceilingOfOp(Operation *op, int depthLeft) {
  if (isa<arith::ExtUIOp, arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp,
          arith::IndexCastUIOp>(op)) {
    unsigned from = widthOf(op->getOperand(0));
    Value inner = ceiling(op->getOperand(0), depthLeft);
    if (from >= widthOf(op->getResult(0)))
      return inner;
    if (isa<arith::ExtUIOp, arith::IndexCastUIOp>(op))
      return inner ? inner : number(llvm::maxUIntN(from));
    return inner ? b.createOrFold<arith::SelectOp>(isAtMost(inner, number(llvm::maxIntN(from))),
                                                   inner, number(UINT64_MAX))
                 : nullptr;
  }
  if (!isa<arith::AddIOp, arith::SelectOp>(op))
    return nullptr;
  ValueRange operands = op->getOperands().take_back(2);
  Value first = ceiling(operands[0], depthLeft);
  Value second = first ? ceiling(operands[1], depthLeft) : nullptr;
  if (!second || constantOf(operands[1]).value_or(0) < 0)
    return nullptr;
  if (isa<arith::SelectOp>(op))
    return b.createOrFold<arith::MaxUIOp>(first, second);
  Value room = b.createOrFold<arith::SubIOp>(number(UINT64_MAX), first);
  return b.createOrFold<arith::AddIOp>(first, b.createOrFold<arith::MinUIOp>(second, room));
}

Value Tests::leavesRoom(const LoopHeader::Limit &limit, QualType type) {
  uint64_t most = greatestOf(type, b.ast);
  bool isDownward = header.loop.isDownward;
  Value bound = prologue.hoist(limit.bound.value);
  // The complement turns the order round, and the least number into the greatest.
  if (bound && isDownward)
    bound = b.createOrFold<arith::XOrIOp>(bound, b.integer(bound.getType(), -1));
  if (bound)
    bound = isSigned(limit.bound.type) ? signedCeiling(bound) : ceiling(bound);
  else if (!isDownward)
    bound = ceiling(limit.bound.value);
  Value step = ceiling(header.step);
  if (!bound || !step)
    return nullptr;

  step = b.createOrFold<arith::MaxUIOp>(step, number(1));
  Value overshoot = b.createOrFold<arith::SubIOp>(step, number(1));
  // From a known start, the greatest value that the counter can take is known too.
  int64_t start = constantOf(header.start.value).value_or(-1);
  std::optional<int64_t> stride = constantOf(header.step);
  if (stride && start >= 0 && !isDownward && !limit.offset.value)
    overshoot = number((most - start) % *stride);
  if (limit.isInclusive())
    overshoot = b.createOrFold<arith::AddIOp>(overshoot, number(1));
  if (!stride && static_cast<uint64_t>(constantOf(bound).value_or(0)) >= most)
    return nullptr;
  Value room = b.createOrFold<arith::SubIOp>(number(most), overshoot);
  return b.createOrFold<arith::AndIOp>(isAtMost(bound, room), isAtMost(overshoot, number(most)));
}

/// A step in a wider or unsigned type is converted back, which wraps.
static bool counterWraps(const CountedLoop &loop, const clang::ASTContext &ast) {
  QualType type = loop.counter->getType();
  return wrapsAround(type, ast) ||
         (loop.step && (!isSigned(loop.step->getType()) ||
                        ast.getTypeSize(loop.step->getType()) > ast.getTypeSize(type)));
}

bool requireNoWrapping(Emitter &b, Prologue &prologue, const LoopHeader &header) {
  const CountedLoop &loop = header.loop;
  QualType type = header.start.type;
  // The header's form proves that an unsigned counter stops on its way down.
  if (!header.start.value || (loop.isDownward && !isSigned(type)))
    return true;
  std::optional<int64_t> stride = constantOf(header.step);
  if (header.limits[0].op == clang::BO_NE)
    return !counterWraps(loop, b.ast) ||
           (stride == 1 && (!isSigned(type) || !loop.step ||
                            b.ast.hasSameUnqualifiedType(loop.step->getType(), type)));

  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(prologue.end());
  Tests tests(b, prologue, header);
  auto neverEndsOnceWrapped = [&](QualType wrapping) -> Value {
    if (stride && llvm::isPowerOf2_64(*stride))
      return b.integer(b.getI1Type(), 1);
    return b.ast.getTypeSize(wrapping) == 64 ? tests.isAtMost(header.step, maxSmallStep) : nullptr;
  };

  SmallVector<Value> needs;
  bool hasMixedSigns = false;
  for (const LoopHeader::Limit &limit : header.limits) {
    // What the test compares may wrap although the counter does not.
    bool isMixed = isSigned(type) && !isSigned(limit.bound.type);
    hasMixedSigns |= isMixed;
    bool sumWraps = limit.offset.value && wrapsAround(limit.offset.type, b.ast);
    if ((!isMixed && !sumWraps) || (stride == 1 && !limit.isInclusive()))
      continue;
    QualType side = sumWraps ? limit.offset.type : limit.bound.type;
    Value isSafe = header.limits.size() == 1 ? neverEndsOnceWrapped(side) : nullptr;
    if (!sumWraps)
      isSafe = tests.either(isSafe, tests.isAtMost(header.start.value, greatestOf(type, b.ast)));
    needs.push_back(tests.either(isSafe, tests.leavesRoom(limit, side)));
  }
  if (counterWraps(loop, b.ast)) {
    // A signed counter that has wrapped is negative, which may fail an unsigned test.
    Value isSafe = hasMixedSigns ? nullptr : neverEndsOnceWrapped(type);
    for (const LoopHeader::Limit &limit : header.limits)
      if (!limit.offset.value || b.ast.getTypeSize(limit.offset.type) == b.ast.getTypeSize(type) ||
          (!loop.isDownward && !limit.subtractsOffset && constantOf(limit.offset.value) >= 0))
        isSafe = tests.either(isSafe, tests.leavesRoom(limit, type));
    needs.push_back(isSafe);
  }

  if (llvm::is_contained(needs, Value()))
    return false;
  for (Value condition : needs)
    if (!constantOf(condition))
      RequireOp::create(b, condition,
                        ("the counter " + loop.counter->getName() + " does not wrap around").str());
  return true;
}

} // namespace gpuopt::frontend
