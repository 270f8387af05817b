// Moves global reads up past the writes, branches and barriers that cannot change what they read,
// so that their latencies overlap.

#include "Analysis/MemoryAccess.h"
#include "gpuopt/Support/Log.h"
#include "gpuopt/Support/Walks.h"

namespace gpuopt {
#define GEN_PASS_DEF_ADVANCEREADS
#include "gpuopt/Kernel/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::kernel;

namespace {

/// A stretch of one block, whose global reads gather in front of its first write or barrier.
struct Window {
  Operation *anchor = nullptr;
  /// The ops from the anchor on.
  DenseSet<Operation *> passed;
  SmallVector<Access> writes;
  /// What branches write, and what other threads may have written before a barrier.
  llvm::SmallDenseSet<Value> unknown;
  int64_t bytes = 0;

  bool conflicts(const Access &read) const {
    return unknown.contains(read.memory) ||
           llvm::any_of(writes, [&](const Access &write) { return write.mayOverlap(read); });
  }

  /// Lists the passed ops that `op` needs, and then `op`. Fails if one of them cannot move.
  bool collectInputs(Operation *op, SetVector<Operation *> &inputs) const {
    for (Value operand : op->getOperands()) {
      Operation *input = operand.getDefiningOp();
      if (passed.contains(input) && !inputs.contains(input) &&
          (!canSpeculate(input) || !collectInputs(input, inputs)))
        return false;
    }
    inputs.insert(op);
    return true;
  }

  void advance(Operation *read) {
    SetVector<Operation *> inputs;
    assert(anchor && anchor->getBlock() == read->getBlock());
    if (!collectInputs(read, inputs))
      return;
    logDecision(read->getLoc(), "this read moves up, with {0} ops for its address",
                inputs.size() - 1);
    for (Operation *op : inputs) {
      op->moveBefore(anchor);
      passed.erase(op);
    }
  }
};

struct AdvanceReads : gpuopt::impl::AdvanceReadsBase<AdvanceReads> {
  using AdvanceReadsBase::AdvanceReadsBase;

  void runOnOperation() override {
    for (gpu::LaunchOp launch : collect<gpu::LaunchOp>(getOperation())) {
      written.clear();
      visit(launch.getBody().front());
    }
  }

  void visit(Block &block) {
    Window window;
    for (Operation &op : llvm::make_early_inc_range(block)) {
      std::optional<Access> access = Access::of(&op);
      bool blocks =
          (access && !access->isRead()) || isa<gpu::BarrierOp>(op) || op.getNumRegions() != 0;
      if (blocks && !window.anchor)
        window.anchor = &op;
      if (window.anchor)
        window.passed.insert(&op);

      if (access && !access->isRead()) {
        window.writes.push_back(*access);
        written.insert(access->memory);
      } else if (access && access->isGlobal()) {
        if (window.bytes + access->size > maxBytes || window.conflicts(*access))
          window = {};
        window.bytes += access->size;
        if (window.anchor)
          window.advance(&op);
      } else if (isa<CombineOp>(op)) {
        window = {};
      } else if (op.getNumRegions() != 0) {
        visitRegions(&op, window);
      } else if (!access && !isMemoryEffectFree(&op)) {
        Effects effects(&op);
        written.insert_range(effects.written);
        window.unknown.insert_range(effects.synchronizes ? written : effects.written);
      }
    }
  }

  void visitRegions(Operation *op, Window &window) {
    Effects effects(op);
    if (!isa<scf::IfOp>(op))
      written.insert_range(effects.written);
    // The branches exclude each other for all threads that meet at a barrier inside them.
    llvm::SmallDenseSet<Value> before = written;
    for (Region &region : op->getRegions()) {
      written = before;
      for (Block &block : region)
        visit(block);
    }
    written.insert_range(effects.written);
    window.unknown.insert_range(effects.written);
    if (effects.synchronizes || containsOp<LoopLikeOpInterface>(op))
      window = {};
  }

  /// The memories that some thread may have written by the op being visited.
  llvm::SmallDenseSet<Value> written;
};

} // namespace
