// Induction variable substitution: a scalar to which each iteration adds the same amount gets its
// closed form, and so carries no dependence. Branches may add it in different ways, and one
// iteration may add more, as in `if (i == 0 && skip) p -= m`. The amount may also grow evenly, as
// the rows of a triangle do.

#include "Cleanup.h"
#include "Expansion.h"
#include "ForwardScalars.h"
#include "Polynomial.h"
#include "Spans.h"
#include "gpuopt/Analysis/Choice.h"
#include "gpuopt/Dialect/GPUOptDialect.h"
#include "gpuopt/Dialect/Speculation.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace gpuopt::raising {

namespace {
/// What one iteration adds to a scalar.
struct Advance {
  SmallVector<Value> added;
  SmallVector<Value> subtracted;
  /// Further added terms, which are linear in the loop's counter.
  SmallVector<Value> growing;
  bool mayWrap = false;
  /// If set, it does so only under `condition`, which implies that the counter is `only`.
  Value condition, only;
};
} // namespace

/// Whether `value` can be computed before the loop, given the value of `counter` if that is set.
static bool isInvariant(Value value, scf::ForOp loop, Value counter = nullptr,
                        unsigned depthLeft = 12) {
  if (loop.isDefinedOutsideOfLoop(value) || value == counter)
    return true;
  Operation *op = value.getDefiningOp();
  return op && depthLeft > 0 && (op->getNumRegions() == 0 || (counter && isa<scf::IfOp>(op))) &&
         isPure(op) && llvm::all_of(inputsOf(op), [&](Value input) {
           return isInvariant(input, loop, counter, depthLeft - 1);
         });
}

static Value copyBefore(OpBuilder &builder, scf::ForOp loop, Value value, IRMapping &copies) {
  if (!loop.isDefinedOutsideOfLoop(value) && !copies.contains(value)) {
    for (Value input : inputsOf(value.getDefiningOp()))
      copyBefore(builder, loop, input, copies);
    preventTrap(builder.clone(*value.getDefiningOp(), copies));
  }
  return copies.lookupOrDefault(value);
}

/// Whether the counter keeps its value as a signed integer of `width` bits.
static bool countsWithin(scf::ForOp loop, unsigned width) {
  auto fits = [&](Value limit) {
    auto cast = limit.getDefiningOp<arith::IndexCastOp>();
    return cast ? widthOf(cast.getIn()) <= width
                : llvm::isIntN(width, getConstantIntValue(limit).value_or(INT64_MAX));
  };
  return fits(loop.getLowerBound()) && fits(loop.getUpperBound());
}

/// The one value of the counter for which `condition` can hold, or null.
static Value findOnlyIteration(Value condition, scf::ForOp loop) {
  SmallVector<Value, 2> parts;
  if (auto both = condition.getDefiningOp<arith::AndIOp>())
    parts = {both.getLhs(), both.getRhs()};
  else if (auto choice = asChoice(condition); choice && isZeroInteger(choice->ifFalse))
    parts = {choice->condition, choice->ifTrue};
  for (Value part : parts)
    if (Value only = findOnlyIteration(part, loop))
      return only;
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  if (!test || test.getPredicate() != arith::CmpIPredicate::eq)
    return nullptr;
  for (unsigned side : {0, 1}) {
    auto counter = test->getOperand(side).getDefiningOp<arith::IndexCastOp>();
    Value other = test->getOperand(1 - side);
    if (counter && counter.getIn() == loop.getInductionVar() && isInvariant(other, loop) &&
        countsWithin(loop, widthOf(other)))
      return other;
  }
  return nullptr;
}

namespace {
/// The terms of one loop that are linear in its counter, as the lengths of a triangle's rows are.
class Growth {
public:
  explicit Growth(scf::ForOp loop)
      : loop(loop), expander([this](const Expansion &sum) { return isNonNegative(sum); }),
        counter(expander.numberOf(loop.getInductionVar())) {}

  bool isLinear(Value term) {
    std::optional<Expansion> sum = quotient(expander.twice(term), 2);
    return sum && loop.getConstantStep() == 1 && llvm::all_of(sum->terms, [&](const auto &part) {
             return llvm::count(part.monomial, counter) <= 1 &&
                    llvm::all_of(part.monomial, [&](unsigned atom) {
                      return atom == counter || loop.isDefinedOutsideOfLoop(expander.atom(atom));
                    });
           });
  }

  /// The term in the first iteration, and what each further one adds to it.
  std::pair<Value, Value> emit(ImplicitLocOpBuilder &b, Value term, Type type) {
    Expansion sum = *quotient(expander.twice(term), 2);
    Value slope = expander.emit(b, coefficientOf(sum, counter, 1), type);
    Value lower = expander.emit(b, Expansion({expander.numberOf(loop.getLowerBound())}, 1), type);
    Value rest = expander.emit(b, coefficientOf(sum, counter, 0), type);
    return {b.createOrFold<arith::AddIOp>(b.createOrFold<arith::MulIOp>(lower, slope), rest),
            slope};
  }

private:
  /// Looks at the end of the loop where the sum is least.
  bool isNonNegative(const Expansion &sum) {
    Expansion slope = coefficientOf(sum, counter, 1), rest = coefficientOf(sum, counter, 0);
    if (!slope.isConstant() || rest + product(slope, Expansion({counter}, 1)) != sum)
      return false;
    Expansion end = slope.constantTerm() > 0 ? expander.twice(loop.getLowerBound())
                                             : expander.twice(loop.getUpperBound()) - 2;
    Expansion least = rest + rest + product(slope, end);
    return least.isConstant() && least.constantTerm() >= 0;
  }

  scf::ForOp loop;
  Expander expander;
  unsigned counter;
};
} // namespace

/// Follows `value` back through invariant terms, and returns what they are added to.
static Value peelTerms(Value value, scf::ForOp loop, Advance &advance) {
  unsigned width = widthOf(value);
  while (Operation *op = value.getDefiningOp()) {
    if (widthOf(value) < width || widthOf(value) > 64)
      return nullptr;
    // What a narrow integer is widened for, and what the closed form of an inner loop looks like.
    if (isa<arith::TruncIOp, arith::ExtSIOp, arith::ExtUIOp>(op)) {
      auto narrowing = dyn_cast<arith::TruncIOp>(op);
      advance.mayWrap |= narrowing ? !narrowing.hasNoSignedWrap() : isa<arith::ExtUIOp>(op);
    } else if (isa<arith::IndexCastOp>(op)) {
      advance.mayWrap |= widthOf(value) < widthOf(op->getOperand(0));
    } else if (!isa<arith::AddIOp, arith::SubIOp>(op)) {
      break;
    }
    value = op->getOperand(0);
    if (op->getNumOperands() == 1)
      continue;
    Value term = op->getOperand(1);
    if (isa<arith::AddIOp>(op) && isInvariant(value, loop))
      std::swap(value, term);
    if (isInvariant(term, loop))
      (isa<arith::AddIOp>(op) ? advance.added : advance.subtracted).push_back(term);
    else if (isa<arith::AddIOp>(op) && Growth(loop).isLinear(term))
      advance.growing.push_back(term);
    else
      return nullptr;
    advance.mayWrap |= !cast<arith::ArithIntegerOverflowFlagsInterface>(op).hasNoSignedWrap();
  }
  return value;
}

/// Whether the loop does nothing with the old values of `scalar` but compute new ones.
static bool isOnlyUpdated(scf::ForOp loop, Value scalar) {
  return llvm::all_of(scalar.getUsers(), [&](Operation *user) {
    if (!loop->isAncestor(user) || !isa<memref::LoadOp>(user))
      return true;
    while (user->getNumResults() == 1 && user->hasOneUse())
      user = *user->user_begin();
    auto store = dyn_cast<memref::StoreOp>(user);
    return store && store.getMemRef() == scalar;
  });
}

static bool assigns(Operation *op, Value scalar) {
  return llvm::any_of(scalar.getUsers(), [&](Operation *user) {
    return isa<memref::StoreOp>(user) && op->isAncestor(user);
  });
}

/// The load of the same scalar, in the block of `store`, to which that adds `advance`. The value
/// may have been saved in another variable, as in `row = p; ...; p = row + 1`.
static memref::LoadOp findStart(memref::StoreOp store, scf::ForOp loop, Advance &advance) {
  for (memref::StoreOp last = store; last;) {
    Value start = peelTerms(last.getValue(), loop, advance);
    auto load = start ? start.getDefiningOp<memref::LoadOp>() : nullptr;
    if (!load || load->getBlock() != store->getBlock() || !isScalar(load.getMemRef()))
      break;
    if (load.getMemRef() == store.getMemRef())
      return load;
    Operation *earlier = load;
    while (earlier && !assigns(earlier, load.getMemRef()))
      earlier = earlier->getPrevNode();
    last = dyn_cast_if_present<memref::StoreOp>(earlier);
  }
  return nullptr;
}

static bool addsTheSame(ArrayRef<Advance> first, ArrayRef<Advance> second) {
  Expander expander;
  Expansion difference;
  for (auto [advances, sign] : {std::pair(first, 1), std::pair(second, -1)}) {
    for (const Advance &advance : advances) {
      if (!advance.growing.empty())
        return false;
      for (Value term : advance.added)
        difference = difference.plus(expander.twice(term), sign);
      for (Value term : advance.subtracted)
        difference = difference.plus(expander.twice(term), -sign);
    }
  }
  return difference.terms.empty();
}

/// What `block`, which may be null, adds to `scalar` on every path, or in one iteration alone.
static std::optional<SmallVector<Advance>> advancesIn(Block *block, scf::ForOp loop, Value scalar) {
  SmallVector<Advance> advances;
  for (Operation *op = block ? &block->back() : nullptr; op; op = op->getPrevNode()) {
    if (!assigns(op, scalar))
      continue;
    if (auto store = dyn_cast<memref::StoreOp>(op)) {
      // What lies between the load and the store does not count.
      op = findStart(store, loop, advances.emplace_back());
      if (!op)
        return std::nullopt;
      continue;
    }
    auto branch = dyn_cast<scf::IfOp>(op);
    auto taken = branch ? advancesIn(branch.thenBlock(), loop, scalar) : std::nullopt;
    auto other = taken ? advancesIn(branch.elseBlock(), loop, scalar) : std::nullopt;
    if (!other)
      return std::nullopt;
    if (!other->empty() && addsTheSame(*taken, *other)) {
      for (Advance &advance : *taken)
        advance.mayWrap |= llvm::any_of(*other, std::mem_fn(&Advance::mayWrap));
      // A count stays a reduction, which recipes may name.
      if (isOnlyUpdated(loop, scalar))
        return std::nullopt;
    } else {
      Value only = findOnlyIteration(branch.getCondition(), loop);
      if (!only || block != loop.getBody() || !other->empty() || taken->size() != 1 ||
          !taken->front().growing.empty() || !isOneInteger(loop.getStep()) ||
          !isInvariant(branch.getCondition(), loop, loop.getInductionVar()))
        return std::nullopt;
      taken->front().condition = branch.getCondition();
      taken->front().only = only;
    }
    advances.append(taken->rbegin(), taken->rend());
  }
  std::ranges::reverse(advances);
  return advances;
}

/// None unless `scalar` is an induction variable of the loop.
static SmallVector<Advance> findAdvances(scf::ForOp loop, Value scalar) {
  auto advances = advancesIn(loop.getBody(), loop, scalar).value_or(SmallVector<Advance>());
  auto grows = [](const Advance &advance) { return !advance.growing.empty(); };
  // A plain sum of the counter stays a reduction, which recipes may name.
  if (llvm::all_of(advances, [](const Advance &advance) { return !!advance.only; }) ||
      (llvm::any_of(advances, grows) && isOnlyUpdated(loop, scalar)))
    return {};
  return advances;
}

/// Each iteration gets a scalar of its own, which starts from the closed form.
static void solve(scf::ForOp loop, memref::AllocaOp scalar, ArrayRef<Advance> advances) {
  ImplicitLocOpBuilder b(scalar.getLoc(), loop);
  assert(scalar.getType().getRank() == 0);
  logDecision(scalar.getLoc(), "this induction variable gets its closed form");
  Type type = scalar.getType().getElementType();
  Type wide = type.isIndex() ? type : b.getI64Type();
  auto flags = llvm::any_of(advances, std::mem_fn(&Advance::mayWrap))
                   ? arith::IntegerOverflowFlags::none
                   : arith::IntegerOverflowFlags::nsw;
  auto widen = [&](Value value) -> Value {
    if (value.getType() == wide || value.getType().isIndex() || wide.isIndex())
      return castIndex(b, value, wide);
    return arith::ExtSIOp::create(b, wide, value);
  };
  IRMapping copies;
  auto addTerms = [&](Value sum, const Advance &advance) {
    for (Value term : advance.added)
      sum = b.createOrFold<arith::AddIOp>(sum, widen(copyBefore(b, loop, term, copies)), flags);
    for (Value term : advance.subtracted)
      sum = b.createOrFold<arith::SubIOp>(sum, widen(copyBefore(b, loop, term, copies)), flags);
    return sum;
  };
  Value zero = createZero(b, b.getLoc(), wide), step = zero, slope = zero;
  struct Jump {
    Value iteration, happens, distance;
  };
  SmallVector<Jump> jumps;
  for (const Advance &advance : advances) {
    if (!advance.only) {
      step = addTerms(step, advance);
      for (Value term : advance.growing) {
        auto [initial, increase] = Growth(loop).emit(b, term, wide);
        step = b.createOrFold<arith::AddIOp>(step, initial);
        slope = b.createOrFold<arith::AddIOp>(slope, increase);
      }
      continue;
    }
    Value iteration = castIndex(b, copyBefore(b, loop, advance.only, copies), b.getIndexType());
    IRMapping there;
    there.map(loop.getInductionVar(), iteration);
    Value isReached =
        arith::CmpIOp::create(b, arith::CmpIPredicate::sle, loop.getLowerBound(), iteration);
    jumps.push_back(
        {iteration,
         arith::AndIOp::create(b, isReached, copyBefore(b, loop, advance.condition, there)),
         addTerms(zero, advance)});
  }
  Value first = widen(memref::LoadOp::create(b, scalar.getResult()));
  // The value after so many iterations, when the counter has reached `position`.
  auto after = [&](Value iterations, Value position) -> Value {
    Value gained = arith::MulIOp::create(b, widen(iterations), step, flags);
    if (slope != zero) {
      auto constant = [&](int64_t value) {
        return arith::ConstantOp::create(b, b.getIntegerAttr(wide, value));
      };
      Value count = widen(iterations);
      Value pairs = arith::MulIOp::create(b, count, arith::SubIOp::create(b, count, constant(1)));
      pairs = arith::DivSIOp::create(b, pairs, constant(2));
      gained = arith::AddIOp::create(b, gained, arith::MulIOp::create(b, pairs, slope));
    }
    Value sum = arith::AddIOp::create(b, first, gained, flags);
    for (auto [iteration, happens, distance] : jumps) {
      Value isPast = arith::CmpIOp::create(b, arith::CmpIPredicate::slt, iteration, position);
      Value jumped =
          arith::SelectOp::create(b, arith::AndIOp::create(b, isPast, happens), distance, zero);
      sum = arith::AddIOp::create(b, sum, jumped, flags);
    }
    return type == wide ? sum : arith::TruncIOp::create(b, type, sum, flags);
  };

  b.setInsertionPointToStart(loop.getBody());
  Value own = b.clone(*scalar)->getResult(0);
  scalar.getResult().replaceUsesWithIf(
      own, [&](OpOperand &use) { return loop->isAncestor(use.getOwner()); });
  Value covered = b.createOrFold<arith::SubIOp>(loop.getInductionVar(), loop.getLowerBound());
  memref::StoreOp::create(
      b, after(b.createOrFold<arith::DivSIOp>(covered, loop.getStep()), loop.getInductionVar()),
      own);

  b.setInsertionPointAfter(loop);
  Value span = emitSpan(b, b.getLoc(), loop.getLowerBound(), loop.getUpperBound());
  span = arith::MaxSIOp::create(b, span, createZero(b, b.getLoc(), span.getType()));
  memref::StoreOp::create(
      b, after(b.createOrFold<arith::CeilDivSIOp>(span, loop.getStep()), loop.getUpperBound()),
      scalar);
}

void solveInductions(func::FuncOp function) {
  function.walk([](scf::ForOp loop) {
    if (loop.getUnsignedCmp())
      return;
    llvm::SetVector<Value> candidates;
    loop.walk([&](memref::StoreOp store) {
      Type type = store.getValue().getType();
      if (isScalar(store.getMemRef()) && loop.isDefinedOutsideOfLoop(store.getMemRef()) &&
          (type.isIndex() || (type.isInteger() && type.getIntOrFloatBitWidth() <= 64)))
        candidates.insert(store.getMemRef());
    });
    for (Value scalar : candidates)
      if (SmallVector<Advance> advances = findAdvances(loop, scalar); !advances.empty())
        solve(loop, scalar.getDefiningOp<memref::AllocaOp>(), advances);
  });
}

} // namespace gpuopt::raising
