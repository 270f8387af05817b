// Interval arithmetic, as C, on the addresses of an inspector. What was computed before the loop is
// exact, a counter spans its loop, and a loaded value spans its type. The tests on the way to an
// access narrow these. Bits count as signed integers.

#include "Coverage.h"

#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Support/Widths.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::host;
using arith::CmpIPredicate;

/// These keep the stub short. Beyond them a loop just runs to its end.
constexpr size_t mostRanges = 32;
constexpr int mostSteps = 256;

namespace {

struct Interval {
  /// A C expression.
  std::string text;
  /// Whether more than the width of a type limits it, on either side.
  bool hasLeast = true, hasGreatest = true;

  [[nodiscard]] bool isLimited() const { return hasLeast && hasGreatest; }
};

/// `left predicate right` holds.
struct Fact {
  Value left;
  CmpIPredicate predicate;
  Value right;
};

/// Bounds the values at one place of the inspector.
class Bounder {
public:
  /// Without an emitter, it only finds out which values are limited.
  Bounder(StatementEmitter *emitter, const Iterations &remaining, int &steps)
      : emitter(emitter), remaining(remaining), steps(steps) {}

  void assumeBranchesTo(Operation *op) {
    for (; !op->getParentOp()->isProperAncestor(remaining.loop); op = op->getParentOp())
      if (auto branch = dyn_cast<scf::IfOp>(op->getParentOp()))
        assume(branch.getCondition(), op->getBlock() == branch.thenBlock());
  }

  Interval of(Value value) {
    if (isKnown(value))
      return {"gpuopt_point(" + (emitter ? emitter->nameOf(value) : "") + ")"};
    if (auto found = cache.find(value); found != cache.end())
      return found->second;
    // The entry also ends cycles, through variables or through the two sides of a test.
    cache[value] = whole(value);
    if (++steps > mostSteps)
      return whole(value);
    Interval result = cache[value] = named(compute(value));
    for (const Fact &fact : facts)
      if (fact.left == value)
        result = narrow(result, fact);
    return cache[value] = named(result);
  }

private:
  bool isKnown(Value value) const {
    Operation *user = value.getParentBlock()->findAncestorOpInBlock(*remaining.loop);
    return user && (!value.getDefiningOp() || value.getDefiningOp()->isBeforeInBlock(user));
  }

  void assume(Value condition, bool holds) {
    Operation *op = condition.getDefiningOp();
    auto is = [&](unsigned operand, bool truth) {
      return truth ? matchPattern(op->getOperand(operand), m_One())
                   : matchPattern(op->getOperand(operand), m_Zero());
    };
    if (!op || facts.size() > mostSteps)
      return;
    if (auto test = dyn_cast<arith::CmpIOp>(op); test && widthOf(test.getLhs()) > 1) {
      CmpIPredicate predicate =
          holds ? test.getPredicate() : arith::invertPredicate(test.getPredicate());
      facts.push_back({test.getLhs(), predicate, test.getRhs()});
      facts.push_back({test.getRhs(), mirror(predicate), test.getLhs()});
    } else if (holds ? isa<arith::AndIOp>(op) : isa<arith::OrIOp>(op)) {
      assume(op->getOperand(0), holds);
      assume(op->getOperand(1), holds);
    } else if (isa<arith::XOrIOp>(op) && is(1, true)) {
      assume(op->getOperand(0), !holds);
    } else if (isa<arith::SelectOp>(op) && (is(1, !holds) || is(2, !holds))) {
      assume(op->getOperand(0), is(2, !holds));
      assume(op->getOperand(is(2, !holds) ? 1 : 2), holds);
    }
  }

  static CmpIPredicate mirror(CmpIPredicate predicate) {
    using enum CmpIPredicate;
    constexpr std::array mirrored = {eq, ne, sgt, sge, slt, sle, ugt, uge, ult, ule};
    return mirrored[static_cast<size_t>(predicate)];
  }

  Interval narrow(const Interval &value, const Fact &fact) {
    using enum CmpIPredicate;
    if (llvm::is_contained({ne, ugt, uge}, fact.predicate))
      return value;
    Interval other = of(fact.right);
    auto cut = [&](StringRef how, bool least, bool greatest) {
      return Interval{llvm::formatv("gpuopt_{0}({1}, {2}, {3})", how, value.text, other.text,
                                    int(llvm::is_contained({slt, sgt, ult}, fact.predicate))),
                      value.hasLeast || least, value.hasGreatest || greatest};
    };
    if (fact.predicate == sgt || fact.predicate == sge)
      return cut("above", other.hasLeast, false);
    if (fact.predicate == slt || fact.predicate == sle)
      return cut("below", false, other.hasGreatest);
    if (fact.predicate == eq)
      return other.isLimited() ? other : value;
    return cut("unsigned_below", other.isLimited(), other.isLimited());
  }

  Interval named(Interval value) {
    if (!emitter || isIdentifier(value.text))
      return value;
    std::string name = emitter->freshName("r");
    emitter->line() << "const gpuopt_interval " << name << " = " << value.text << ";\n";
    emitter->line() << "(void)" << name << ";\n";
    value.text = name;
    return value;
  }

  /// Tables that a narrow type indexes are soon covered.
  static Interval whole(Value value) {
    bool isNarrow = widthOf(value) <= 16;
    return {llvm::formatv("gpuopt_whole({0})", widthOf(value)), isNarrow, isNarrow};
  }

  static Interval apply(StringRef function, const Interval &a, const Interval &b) {
    return {llvm::formatv("gpuopt_{0}({1}, {2})", function, a.text, b.text),
            a.isLimited() && b.isLimited(), a.isLimited() && b.isLimited()};
  }

  /// What is left of `exact` in the type of `value`, which may wrap.
  static Interval fit(Interval exact, Value value) {
    if (!exact.isLimited())
      return whole(value);
    return {llvm::formatv("gpuopt_fit({0}, {1})", exact.text, widthOf(value))};
  }

  Interval ofCounter(scf::ForOp loop) {
    if (loop == remaining.loop && !remaining.first.empty())
      return {llvm::formatv("gpuopt_counter(gpuopt_point({0}), gpuopt_point({1}))", remaining.first,
                            remaining.end)};
    Interval first = of(loop.getLowerBound()), end = of(loop.getUpperBound());
    return {apply("counter", first, end).text, first.hasLeast, end.hasGreatest};
  }

  /// `value` as it is where `condition` is as `holds` says.
  Interval ofArm(Value value, Value condition, bool holds) {
    Bounder arm(emitter, remaining, steps);
    arm.facts = facts;
    arm.variables = variables;
    arm.assume(condition, holds);
    return arm.of(value);
  }

  static Interval join(const Interval &a, const Interval &b) {
    return {apply("either", a, b).text, a.hasLeast && b.hasLeast, a.hasGreatest && b.hasGreatest};
  }

  /// A variable that is declared inside the loop holds 0, or what one of its stores wrote. That may
  /// have been in another iteration of an inner loop, for which the facts do not hold.
  Interval ofVariable(memref::LoadOp load) {
    auto variable = load.getMemRef().getDefiningOp<memref::AllocaOp>();
    if (!variable || variable.getType().getRank() != 0 || isKnown(variable) ||
        llvm::is_contained(variables, variable))
      return whole(load);
    Interval all{"gpuopt_point(0)"};
    for (Operation *user : variable->getUsers()) {
      if (auto store = dyn_cast<memref::StoreOp>(user)) {
        Bounder there(emitter, remaining, steps);
        there.variables = variables;
        there.variables.push_back(variable);
        all = named(join(all, there.of(store.getValue())));
      }
    }
    return all;
  }

  Interval compute(Value value) {
    Operation *op = value.getDefiningOp();
    if (widthOf(value) == 1 || widthOf(value) > 64)
      return whole(value);
    if (scf::ForOp loop = scf::getForInductionVarOwner(value); loop && !loop.getUnsignedCmp())
      return ofCounter(loop);
    if (std::optional<int64_t> constant = getConstantIntValue(value))
      return {llvm::formatv("gpuopt_point({0})", literal(op))};
    if (!op)
      return whole(value);
    auto operand = [&](unsigned position) { return of(op->getOperand(position)); };
    auto binary = [&](StringRef function) {
      Interval left = operand(0);
      return fit(apply(function, left, operand(1)), value);
    };
    auto extreme = [&](bool isMinimum) {
      Interval a = operand(0), b = operand(1);
      return Interval{apply(isMinimum ? "least" : "greatest", a, b).text,
                      isMinimum ? a.hasLeast && b.hasLeast : a.hasLeast || b.hasLeast,
                      isMinimum ? a.hasGreatest || b.hasGreatest : a.hasGreatest && b.hasGreatest};
    };
    auto choice = [&](Value condition, Value ifTrue, Value ifFalse) {
      Interval taken = ofArm(ifTrue, condition, true);
      return join(taken, ofArm(ifFalse, condition, false));
    };
    // Both lie between 0 and their second operand, unless that is negative.
    auto atMost = [&](int isStrict) {
      Interval limit = operand(1);
      return Interval{llvm::formatv("gpuopt_unsigned_below({0}, {1}, {2})", whole(value).text,
                                    limit.text, isStrict),
                      limit.isLimited(), limit.isLimited()};
    };
    return llvm::TypeSwitch<Operation *, Interval>(op)
        .Case([&](arith::AddIOp) { return binary("sum"); })
        .Case([&](arith::SubIOp) { return binary("difference"); })
        .Case([&](arith::MulIOp) { return binary("product"); })
        .Case([&](arith::DivSIOp) { return binary("quotient"); })
        .Case([&](arith::RemSIOp) {
          Interval left = operand(0), right = operand(1);
          return Interval{apply("remainder", left, right).text, left.hasLeast, right.isLimited()};
        })
        .Case([&](arith::RemUIOp) { return atMost(1); })
        .Case([&](arith::AndIOp) { return atMost(0); })
        .Case([&](arith::MinSIOp) { return extreme(true); })
        .Case([&](arith::MaxSIOp) { return extreme(false); })
        .Case<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp>([&](Operation *) {
          if (widthOf(op->getOperand(0)) == 1 || widthOf(op->getOperand(0)) > 64)
            return whole(value);
          return widthOf(op->getOperand(0)) <= widthOf(value) ? operand(0) : fit(operand(0), value);
        })
        .Case<arith::ExtUIOp, arith::IndexCastUIOp>([&](Operation *) {
          Interval source = operand(0);
          source.text =
              llvm::formatv("gpuopt_unsigned({0}, {1})", source.text, widthOf(op->getOperand(0)));
          return fit(source, value);
        })
        .Case([&](arith::SelectOp select) {
          return choice(select.getCondition(), select.getTrueValue(), select.getFalseValue());
        })
        .Case([&](scf::IfOp branch) {
          unsigned position = cast<OpResult>(value).getResultNumber();
          return choice(branch.getCondition(), branch.thenYield().getOperand(position),
                        branch.elseYield().getOperand(position));
        })
        .Case([&](memref::LoadOp load) { return ofVariable(load); })
        .Default([&](Operation *) { return whole(value); });
  }

  StatementEmitter *emitter;
  const Iterations &remaining;
  int &steps;
  SmallVector<Fact> facts;
  /// Those whose stores are being followed.
  SmallVector<Operation *> variables;
  DenseMap<Value, Interval> cache;
};

} // namespace

static Interval boundsOf(StatementEmitter *emitter, const Iterations &remaining, RangeOp range) {
  int steps = 0;
  Bounder bounder(emitter, remaining, steps);
  bounder.assumeBranchesTo(range);
  Interval begin = bounder.of(range.getBegin()), end = bounder.of(range.getEnd());
  return {llvm::formatv("gpuopt_either({0}, {1})", begin.text, end.text), begin.hasLeast,
          end.hasGreatest};
}

bool gpuopt::host::canBound(Operation *loop, ArrayRef<RangeOp> ranges) {
  Iterations all{loop, "", ""};
  return !ranges.empty() && ranges.size() <= mostRanges && llvm::all_of(ranges, [&](RangeOp range) {
    return boundsOf(nullptr, all, range).isLimited();
  });
}

SmallVector<std::string> gpuopt::host::emitBounds(StatementEmitter &emitter,
                                                  const Iterations &remaining,
                                                  ArrayRef<RangeOp> ranges) {
  return llvm::map_to_vector(
      ranges, [&](RangeOp range) { return boundsOf(&emitter, remaining, range).text; });
}
