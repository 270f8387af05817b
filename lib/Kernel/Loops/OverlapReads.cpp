// Under a data-dependent trip count each copy of an unrolled body is predicated, and would wait for
// memory in turn. This gathers their reads in front of them, each under a copy of its predicate.

#include "Analysis/MemoryAccess.h"
#include "gpuopt/Support/Log.h"
#include "gpuopt/Support/Walks.h"
#include "mlir/Transforms/RegionUtils.h"

#include <map>

namespace gpuopt {
#define GEN_PASS_DEF_OVERLAPREADS
#include "gpuopt/Kernel/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::kernel;

namespace {

/// Whether integer arithmetic leads from a read to `condition`, as it does for a data-dependent
/// trip count.
bool followsFromRead(Value condition) {
  SetVector<Value> sources;
  sources.insert(condition);
  for (size_t i = 0; i < sources.size(); ++i) {
    auto result = dyn_cast<OpResult>(sources[i]);
    if (!result || !getElementTypeOrSelf(result).isIntOrIndex())
      continue;
    if (isa<ReadOp>(result.getOwner()))
      return true;
    if (auto choice = dyn_cast<scf::IfOp>(result.getOwner()))
      sources.insert(choice.thenYield().getOperand(result.getResultNumber()));
    else if (auto loop = dyn_cast<scf::ForOp>(result.getOwner()))
      sources.insert(loop.getYieldedValues()[result.getResultNumber()]);
    else
      sources.insert_range(result.getOwner()->getOperands());
  }
  return false;
}

bool isGuard(Operation *op) {
  auto guard = dyn_cast<scf::IfOp>(op);
  return guard && guard.elseBlock() && guard.elseBlock()->without_terminator().empty() &&
         followsFromRead(guard.getCondition());
}

/// Whether reads may change places with `op`.
bool isPassable(Operation *op) {
  return !op->walk([](Operation *inner) {
              bool passable =
                  isa<ReadOp, scf::IfOp, scf::WhileOp, scf::ConditionOp, scf::YieldOp>(inner) ||
                  (inner->getNumRegions() == 0 && isMemoryEffectFree(inner) &&
                   !isa<CombineOp>(inner));
              return passable ? WalkResult::advance() : WalkResult::interrupt();
            }).wasInterrupted();
}

/// Whether a passable op looks for an index, as that of a collapsed loop's row.
bool isSearch(Operation *op) {
  return llvm::all_of(op->getResultTypes(), [](Type type) { return type.isIntOrIndex(); }) &&
         containsOp<scf::WhileOp>(op);
}

/// The operands of `op`, and what its regions use from outside.
SmallVector<Value> inputsOf(Operation *op) {
  SetVector<Value> inputs(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return llvm::to_vector(inputs);
}

/// Any value, for a read that does not happen. With a constant integer, LLVM would move the first
/// use of the read under its guard, and the thread would wait for it there.
Value createPlaceholder(ImplicitLocOpBuilder &builder, Type type) {
  if (!type.isInteger())
    return arith::ConstantOp::create(builder, builder.getZeroAttr(type));
  return arith::IndexCastOp::create(builder, type,
                                    gpu::ThreadIdOp::create(builder, gpu::Dimension::x));
}

/// Gives the search with which `guard` begins a guard of its own, so that it can move alone.
void splitOffSearch(scf::IfOp guard) {
  Block *body = guard.thenBlock();
  auto search = llvm::find_if(body->without_terminator(), [](auto &op) { return isSearch(&op); });
  if (&*search == body->getTerminator())
    return;
  auto head = llvm::make_range(body->begin(), std::next(search));
  auto comesLater = [&](OpOperand &use) {
    return search->isBeforeInBlock(body->findAncestorOpInBlock(*use.getOwner()));
  };
  SmallVector<Value> found;
  for (Operation &op : head)
    for (Value result : op.getResults())
      if (llvm::any_of(result.getUses(), comesLater))
        found.push_back(result);
  if (!llvm::all_of(found, [](Value value) { return value.getType().isIntOrIndex(); }))
    return;

  ImplicitLocOpBuilder builder(guard.getLoc(), guard);
  auto own = scf::IfOp::create(builder, ValueRange(found).getTypes(), guard.getCondition(),
                               /*addThenBlock=*/true, /*addElseBlock=*/true);
  builder.setInsertionPointToEnd(own.elseBlock());
  SmallVector<Value> otherwise;
  for (auto [value, result] : llvm::zip_equal(found, own.getResults())) {
    // The next search goes on from here, and must not wait for the rest of the guard.
    OperandRange yielded = guard.thenYield().getOperands();
    unsigned at = llvm::find(yielded, value) - yielded.begin();
    if (at < yielded.size()) {
      otherwise.push_back(guard.elseYield().getOperand(at));
      guard.getResult(at).replaceAllUsesWith(result);
    } else {
      otherwise.push_back(arith::ConstantOp::create(builder, builder.getZeroAttr(value.getType())));
    }
    value.replaceUsesWithIf(result, comesLater);
  }
  scf::YieldOp::create(builder, otherwise);
  own.thenBlock()->getOperations().splice(own.thenBlock()->end(), body->getOperations(),
                                          head.begin(), head.end());
  builder.setInsertionPointToEnd(own.thenBlock());
  scf::YieldOp::create(builder, found);
}

/// Neighbouring passable ops, whose global reads move to the front in rounds: first those that
/// need no other, then those that need only these, and so on.
class Stretch {
public:
  /// Takes `op` in, unless it reads something that cannot come before the ops taken so far.
  bool add(Operation *op) {
    SmallVector<Operation *> members = {op};
    if (isSearch(op)) {
      std::optional<int> round = lastRoundOf(inputsOf(op));
      if (!round)
        return false;
      rounds[op] = *round + 1;
      searches.push_back(op);
      members.clear();
    } else if (isGuard(op)) {
      if (!roundOf(op->getOperand(0)))
        return false;
      members = llvm::to_vector(llvm::make_pointer_range(*cast<scf::IfOp>(op).thenBlock()));
      rounds[op] = std::nullopt;
    }
    for (Operation *member : members) {
      std::optional<Access> access = Access::of(member);
      bool isRead = access && access->isGlobal();
      std::optional<int> round;
      if (isRead || canSpeculate(member))
        round = lastRoundOf(member->getOperands());
      if (isRead && !round && member == op)
        return false;
      if (isRead && round) {
        round = 1 + std::max(*round, member == op ? 0 : roundOf(op->getOperand(0)).value_or(0));
        reads.push_back(*access);
        hasGuardedRead |= member != op;
      }
      rounds[member] = round;
    }
    first = first ? first : op;
    return true;
  }

  void overlap(int64_t maxBytes) {
    if (!hasGuardedRead)
      return;
    std::multimap<std::optional<int>, Operation *> byRound;
    for (Operation *read : choose(maxBytes))
      byRound.emplace(rounds[read], read);
    logDecision(first->getLoc(), "{0} of {1} reads are issued together", byRound.size(),
                reads.size());
    OpBuilder builder(first);
    Operation *front = arith::ConstantIndexOp::create(builder, first->getLoc(), 0);
    // A load that is in flight would be waited for at the head of a search's loop.
    for (Operation *search : searches)
      advance(search, front);
    for (Operation *read : llvm::make_second_range(byRound))
      advance(read, front);
    front->erase();
  }

private:
  std::optional<int> roundOf(Value value) const {
    auto found = rounds.find(value.getDefiningOp());
    return found == rounds.end() ? 0 : found->second;
  }

  std::optional<int> lastRoundOf(ValueRange values) const {
    int last = 0;
    for (Value value : values) {
      std::optional<int> round = roundOf(value);
      if (!round)
        return std::nullopt;
      last = std::max(last, *round);
    }
    return last;
  }

  /// Arrays that are read least come first, so that as many as possible are waited for only once.
  SmallVector<Operation *> choose(int64_t maxBytes) {
    DenseMap<Value, int64_t> totals;
    for (const Access &read : reads)
      totals[read.memory] += read.size;
    std::multimap<int64_t, Access> byTotal;
    for (const Access &read : reads)
      byTotal.emplace(totals[read.memory], read);
    SmallVector<Operation *> chosen;
    for (const Access &read : llvm::make_second_range(byTotal)) {
      maxBytes -= read.size;
      if (maxBytes >= 0)
        chosen.push_back(read.op);
    }
    return chosen;
  }

  /// Moves `op` and what it needs before `front`. A read takes a copy of its guard along.
  void advance(Operation *op, Operation *front) {
    if (!rounds.erase(op))
      return;
    // By position, since advancing an operand may replace it.
    op->walk([&](Operation *user) {
      for (unsigned at : llvm::seq(user->getNumOperands()))
        advance(user->getOperand(at).getDefiningOp(), front);
    });
    if (!isa<ReadOp>(op) || op->getBlock() == front->getBlock())
      return op->moveBefore(front);

    Operation *guard = op->getParentOp();
    advance(guard->getOperand(0).getDefiningOp(), front);
    ImplicitLocOpBuilder builder(op->getLoc(), front);
    Value unused = createPlaceholder(builder, op->getResult(0).getType());
    auto copy = scf::IfOp::create(builder, op->getResultTypes(), guard->getOperand(0),
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
    op->replaceAllUsesWith(copy);
    builder.setInsertionPointToEnd(copy.thenBlock());
    op->moveBefore(scf::YieldOp::create(builder, op->getResults()));
    builder.setInsertionPointToEnd(copy.elseBlock());
    scf::YieldOp::create(builder, unused);
  }

  Operation *first = nullptr;
  /// For each op here, and directly in a guard here, the round after which its value is known. An
  /// op that cannot move has none.
  DenseMap<Operation *, std::optional<int>> rounds;
  SmallVector<Access> reads;
  SmallVector<Operation *> searches;
  bool hasGuardedRead = false;
};

struct OverlapReads : gpuopt::impl::OverlapReadsBase<OverlapReads> {
  using OverlapReadsBase::OverlapReadsBase;

  void runOnOperation() override {
    for (gpu::LaunchOp launch : collect<gpu::LaunchOp>(getOperation()))
      if (!isGeneral(launch))
        visit(launch.getBody().front());
  }

  void visit(Block &block) {
    for (scf::IfOp guard : block.getOps<scf::IfOp>())
      if (isGuard(guard) && isPassable(guard) && !isSearch(guard))
        splitOffSearch(guard);
    SmallVector<Operation *> ops = llvm::to_vector(llvm::make_pointer_range(block));
    Stretch stretch;
    for (Operation *op : ops) {
      bool belongs = op != ops.back() && isPassable(op);
      if (belongs && stretch.add(op))
        continue;
      std::exchange(stretch, {}).overlap(maxBytes);
      if (belongs)
        stretch.add(op);
    }
    for (Operation *op : ops)
      for (Region &region : op->getRegions())
        for (Block &inner : region)
          visit(inner);
  }
};

} // namespace
