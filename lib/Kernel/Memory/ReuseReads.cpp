// Redundant load elimination in global and shared memory, and the hoisting of loop-invariant reads.

#include "Analysis/MemoryAccess.h"
#include "Analysis/StaticRanges.h"
#include "gpuopt/Support/Log.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

namespace gpuopt {
#define GEN_PASS_DEF_REUSEREADS
#include "gpuopt/Kernel/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::kernel;

namespace {

/// Each read in front of a loop takes a register for the whole loop.
constexpr int maxHoistedReads = 32;

/// Puts a loop under the condition that it runs at least once.
void guard(scf::ForOp loop) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value runs = arith::CmpIOp::create(
      builder, loop.getUnsignedCmp() ? arith::CmpIPredicate::ult : arith::CmpIPredicate::slt,
      loop.getLowerBound(), loop.getUpperBound());
  auto branch = scf::IfOp::create(builder, loop.getResultTypes(), runs, /*addThenBlock=*/true,
                                  /*addElseBlock=*/true);
  loop->replaceAllUsesWith(branch);
  builder.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(builder, loop.getInitArgs());
  builder.setInsertionPointToEnd(branch.thenBlock());
  loop->moveBefore(scf::YieldOp::create(builder, loop.getResults()));
}

void hoistReads(scf::ForOp loop, const Effects &ofLaunch) {
  Effects effects(loop);
  const auto &changing = effects.synchronizes ? ofLaunch.written : effects.written;
  Ranges ranges;
  bool runs = !loop.getUnsignedCmp() &&
              ranges.of(loop.getLowerBound()).high < ranges.of(loop.getUpperBound()).low;
  int hoisted = 0;
  for (Operation &op : llvm::make_early_inc_range(*loop.getBody())) {
    if (!llvm::all_of(op.getOperands(), [&](Value v) { return isDefinedOutside(v, loop); }))
      continue;
    auto read = dyn_cast<ReadOp>(op);
    if (read && !changing.contains(read.getMemory()) && hoisted++ < maxHoistedReads) {
      logDecision(op.getLoc(), "this read moves in front of its loop");
      if (!std::exchange(runs, true))
        guard(loop);
      op.moveBefore(loop);
    } else if (canSpeculate(&op)) {
      op.moveBefore(loop);
    }
  }
}

class Reuser {
public:
  explicit Reuser(const Effects &ofLaunch) : ofLaunch(ofLaunch) {}

  void visit(Block &block) {
    scopes.emplace_back();
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (std::optional<Access> access = Access::of(&op))
        visit(*access);
      else if (!isa<scf::IfOp>(op) && !isMemoryEffectFree(&op))
        forget(Effects(&op));
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          visit(inner);
    }
    scopes.pop_back();
  }

  /// Reads that are no longer used.
  SmallVector<Operation *> replaced;

private:
  using Place = std::tuple<Value, int64_t, Type>;
  /// For each memory, the accesses whose value is still what lies at their place.
  using Scope = DenseMap<Value, DenseMap<Place, Access>>;

  void visit(const Access &access) {
    Place place = {access.base, access.constant, access.value.getType()};
    for (Scope &scope : scopes) {
      auto known = scope.find(access.memory);
      if (known == scope.end())
        continue;
      if (!access.isRead()) {
        for (auto &entry : llvm::make_early_inc_range(known->second))
          if (entry.second.mayOverlap(access))
            known->second.erase(entry.first);
      } else if (auto same = known->second.find(place); same != known->second.end()) {
        Value(access.value).replaceAllUsesWith(same->second.value);
        if (Attribute mark = access.op->getAttr(attr::vectorize))
          same->second.op->setAttr(attr::vectorize, mark);
        logDecision(access.op->getLoc(), "this read reuses an earlier value");
        replaced.push_back(access.op);
        return;
      }
    }
    if (!isa<AtomicOp>(access.op))
      scopes.back()[access.memory].try_emplace(place, access);
  }

  void forget(const Effects &effects) {
    for (Scope &scope : scopes)
      for (Value memory : effects.synchronizes ? ofLaunch.written : effects.written)
        scope.erase(memory);
  }

  const Effects &ofLaunch;
  std::vector<Scope> scopes;
};

/// Once two reads of an index are one, so are the offsets made from it, and the reads there.
void reuseReads(gpu::LaunchOp launch, const Effects &effects) {
  IRRewriter rewriter(launch.getContext());
  for (bool mayGiveOffsets = true; mayGiveOffsets;) {
    Reuser reuser(effects);
    reuser.visit(launch.getBody().front());
    mayGiveOffsets = llvm::any_of(
        reuser.replaced, [](Operation *read) { return read->getResult(0).getType().isInteger(); });
    for (Operation *read : reuser.replaced)
      read->erase();
    DominanceInfo dominance;
    if (mayGiveOffsets)
      eliminateCommonSubExpressions(rewriter, dominance, launch);
  }
}

struct ReuseReads : gpuopt::impl::ReuseReadsBase<ReuseReads> {
  void runOnOperation() override {
    for (gpu::LaunchOp launch : collect<gpu::LaunchOp>(getOperation())) {
      Effects effects(launch);
      reuseReads(launch, effects);
      for (scf::ForOp loop : collect<scf::ForOp>(launch))
        hoistReads(loop, effects);
      reuseReads(launch, effects);
    }
    cleanUp(getOperation());
  }
};

} // namespace
