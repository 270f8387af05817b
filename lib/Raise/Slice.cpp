// Program slicing of structured loops and branches. Data flows through operands, through the
// results of regions, and from each store to the loads that may come after it.

#include "Slice.h"

#include "gpuopt/Dialect/ProgramOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace gpuopt::raising {

static ValueRange subscriptsOf(Operation *access) {
  return access->getOperands().drop_front(isa<memref::StoreOp>(access) ? 2 : 1);
}

static bool isCounterOf(Value subscript, Operation *loop) {
  while (auto cast = subscript.getDefiningOp<arith::IndexCastOp>()) {
    if (cast.getIn().getType().isInteger() && cast.getIn().getType().getIntOrFloatBitWidth() < 32)
      return false;
    subscript = cast.getIn();
  }
  auto counted = dyn_cast<scf::ForOp>(loop);
  return counted && subscript == counted.getInductionVar();
}

bool isIndexedBy(Operation *access, Operation *loop) {
  return llvm::any_of(subscriptsOf(access), [&](Value one) { return isCounterOf(one, loop); });
}

/// Whether `load` may see what `store` wrote, given that their memory may be the same.
static bool mayFlow(memref::StoreOp store, memref::LoadOp load) {
  Operation *outer = store;
  while (!outer->getBlock()->findAncestorOpInBlock(*load))
    outer = outer->getParentOp();
  Operation *sibling = outer->getBlock()->findAncestorOpInBlock(*load);
  if (outer == sibling ? !isa<scf::IfOp>(outer) : outer->isBeforeInBlock(sibling))
    return true;
  // Otherwise it takes a later iteration that uses the same element.
  for (Operation *loop = outer; (loop = loop->getParentOfType<LoopLikeOpInterface>());) {
    auto separates = [&](auto pair) {
      return isCounterOf(std::get<0>(pair), loop) && isCounterOf(std::get<1>(pair), loop);
    };
    if (store.getMemRef() != load.getMemRef() ||
        llvm::none_of(llvm::zip(store.getIndices(), load.getIndices()), separates))
      return true;
  }
  return false;
}

SmallVector<Operation *> storesReaching(memref::LoadOp load) {
  SmallVector<Value> memories{load.getMemRef()};
  if (auto view = load.getMemRef().getDefiningOp<ArrayOp>())
    for (Operation *user : view.getBase().getUsers())
      if (auto other = dyn_cast<ArrayOp>(user);
          other && other != view &&
          (!view.getField() || !other.getField() || view.getField() == other.getField()))
        memories.push_back(other);
  SmallVector<Operation *> stores;
  for (Value memory : memories)
    for (Operation *user : memory.getUsers())
      if (auto store = dyn_cast<memref::StoreOp>(user); store && mayFlow(store, load))
        stores.push_back(store);
  return stores;
}

DenseSet<Operation *> backwardSlice(ArrayRef<Operation *> roots) {
  DenseSet<Operation *> slice;
  DenseSet<Value> needed;
  SmallVector<llvm::PointerUnion<Operation *, Value>> pending(roots.begin(), roots.end());
  while (!pending.empty()) {
    auto next = pending.pop_back_val();
    if (auto value = dyn_cast<Value>(next)) {
      auto result = dyn_cast<OpResult>(value);
      if (!result || !needed.insert(value).second)
        continue;
      pending.push_back(result.getOwner());
      if (auto branch = dyn_cast<scf::IfOp>(result.getOwner()))
        for (scf::YieldOp yield : {branch.thenYield(), branch.elseYield()})
          pending.push_back(yield.getOperand(result.getResultNumber()));
      continue;
    }
    auto *op = cast<Operation *>(next);
    if (isa<func::FuncOp>(op) || !slice.insert(op).second)
      continue;
    pending.push_back(op->getParentOp());
    pending.append(op->operand_begin(), op->operand_end());
    if (auto load = dyn_cast<memref::LoadOp>(op))
      llvm::append_range(pending, storesReaching(load));
    else if (isa<LoopLikeOpInterface>(op))
      for (Region &region : op->getRegions())
        pending.push_back(region.front().getTerminator());
  }
  return slice;
}

void keepOnly(Operation *function, const DenseSet<Operation *> &slice) {
  function->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op == function || slice.contains(op) || op->hasTrait<OpTrait::IsTerminator>())
      return;
    OpBuilder builder(op->getNextNode());
    for (Value result : op->getResults())
      if (!result.use_empty())
        result.replaceAllUsesWith(createZero(builder, op->getLoc(), result.getType()));
    op->erase();
  });
}

} // namespace gpuopt::raising
