// Scalar replacement of the register buffers whose subscripts are all constant. Their elements
// become SSA values, which `scf.for` and `scf.if` carry: upstream's mem2reg does not cross those.

#include "Launch.h"
#include "gpuopt/Support/Log.h"

namespace gpuopt {
#define GEN_PASS_DEF_PROMOTEREGISTERS
#include "gpuopt/Kernel/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::kernel;

namespace {

/// A buffer, and the position of one element in it.
using Slot = std::pair<Value, int64_t>;

std::optional<Slot> slotOf(Operation *op) {
  if (!isa<memref::LoadOp, memref::StoreOp>(op))
    return std::nullopt;
  OperandRange operands = op->getOperands().drop_front(isa<memref::StoreOp>(op) ? 1 : 0);
  int64_t position = 0;
  for (auto [index, size] :
       llvm::zip(operands.drop_front(), cast<MemRefType>(operands[0].getType()).getShape())) {
    std::optional<int64_t> constant = getConstantIntValue(index);
    if (!constant)
      return std::nullopt;
    position = (position * size) + *constant;
  }
  return Slot{operands[0], position};
}

bool isPromotable(memref::AllocaOp buffer) {
  return buffer.getType().hasStaticShape() &&
         llvm::all_of(buffer->getUsers(), [&](Operation *user) {
           Operation *parent = user->getParentOp();
           while (parent != buffer->getParentOp() && isa<scf::ForOp, scf::IfOp>(parent))
             parent = parent->getParentOp();
           return parent == buffer->getParentOp() && slotOf(user);
         });
}

class Promoter {
public:
  explicit Promoter(gpu::LaunchOp launch) : launch(launch) {}

  void run() {
    for (memref::AllocaOp buffer : collect<memref::AllocaOp>(launch)) {
      bool promotes = isPromotable(buffer);
      logDecision(buffer.getLoc(), "a {0} {1}", buffer.getType(),
                  promotes ? "becomes values" : "stays in memory");
      if (promotes)
        buffers.insert(buffer);
      else if (buffer->getNumOperands() == 0 && buffer->getParentOp() != launch)
        buffer->moveBefore(&launch.getBody().front().front());
    }
    if (!buffers.empty())
      visit(launch.getBody().front());
  }

private:
  /// What has not been written yet is 0.
  Value valueOf(Slot slot) {
    Value &value = current[slot];
    if (value)
      return value;
    auto builder = OpBuilder::atBlockBegin(&launch.getBody().front());
    return value = createZero(builder, slot.first.getLoc(),
                              cast<MemRefType>(slot.first.getType()).getElementType());
  }

  SmallVector<Value> valuesOf(ArrayRef<Slot> slots) {
    return llvm::map_to_vector(slots, [&](Slot slot) { return valueOf(slot); });
  }

  void assign(ArrayRef<Slot> slots, ValueRange values) {
    for (auto [slot, value] : llvm::zip(slots, values.take_back(slots.size())))
      current[slot] = value;
  }

  SmallVector<Slot> writtenIn(Operation *op) {
    SetVector<Slot, SmallVector<Slot>> slots;
    op->walk([&](memref::StoreOp store) {
      if (buffers.contains(store.getMemRef()) && isDefinedOutside(store.getMemRef(), op))
        slots.insert(*slotOf(store));
    });
    return slots.takeVector();
  }

  void visit(Block &block) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      auto load = dyn_cast<memref::LoadOp>(op);
      auto store = dyn_cast<memref::StoreOp>(op);
      if (load && buffers.contains(load.getMemRef())) {
        load.replaceAllUsesWith(valueOf(*slotOf(load)));
        load.erase();
      } else if (store && buffers.contains(store.getMemRef())) {
        current[*slotOf(store)] = store.getValue();
        store.erase();
      } else if (op.getNumRegions() != 0) {
        visitRegions(&op);
      }
    }
  }

  /// The slots that a loop or a branch writes become further results of it.
  void visitRegions(Operation *op) {
    SmallVector<Slot> slots = writtenIn(op);
    SmallVector<Value> before = valuesOf(slots);
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    for (Region &region : op->getRegions()) {
      if (region.empty() && slots.empty())
        continue;
      if (region.empty())
        scf::IfOp::ensureTerminator(region, builder, op->getLoc());
      Block &block = region.front();
      if (isa<scf::ForOp>(op))
        for (auto [slot, value] : llvm::zip(slots, before))
          current[slot] = block.addArgument(value.getType(), op->getLoc());
      else
        assign(slots, before);
      visit(block);
      block.back().insertOperands(block.back().getNumOperands(), valuesOf(slots));
    }
    if (slots.empty())
      return;

    OperationState state(op->getLoc(), op->getName(), op->getOperands(), op->getResultTypes(),
                         op->getAttrs());
    llvm::append_range(state.types, ValueRange(before).getTypes());
    if (isa<scf::ForOp>(op))
      state.addOperands(before);
    for (Region &region : op->getRegions())
      state.addRegion()->takeBody(region);
    Operation *extended = builder.create(state);
    op->replaceAllUsesWith(extended->getResults().take_front(op->getNumResults()));
    op->erase();
    assign(slots, extended->getResults());
  }

  gpu::LaunchOp launch;
  DenseSet<Value> buffers;
  DenseMap<Slot, Value> current;
};

struct PromoteRegisters : gpuopt::impl::PromoteRegistersBase<PromoteRegisters> {
  void runOnOperation() override {
    for (gpu::LaunchOp launch : collect<gpu::LaunchOp>(getOperation()))
      Promoter(launch).run();
    cleanUp(getOperation());
  }
};

} // namespace
