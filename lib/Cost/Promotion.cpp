// Repeats LLVM's promotion of a loop's invariant accesses to registers, so that the counts are
// those of the final code.

#include "Promotion.h"

#include "gpuopt/Dialect/KernelOps.h"

using namespace mlir;

namespace gpuopt::cost {

/// The loop's accesses through `pointer`, if each runs in every iteration at an offset that the
/// loop does not change. Otherwise none.
static SmallVector<Operation *> invariantAccesses(scf::ForOp loop, Value pointer) {
  SmallVector<Operation *> accesses;
  for (Operation *user : pointer.getUsers()) {
    if (!loop->isAncestor(user))
      continue;
    if (!isa<ReadOp, WriteOp>(user) || user->getParentOp() != loop ||
        !loop.isDefinedOutsideOfLoop(user->getOperands().back()))
      return {};
    accesses.push_back(user);
  }
  llvm::sort(accesses, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return accesses;
}

/// Moves the accesses in front of the loop, where they run unless it is empty.
static void promote(scf::ForOp loop, ArrayRef<Operation *> accesses) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Operation *place = loop;
  Value runs = builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, loop.getLowerBound(),
                                                   loop.getUpperBound());
  for (Operation *access : accesses) {
    auto read = dyn_cast<ReadOp>(access);
    Type type = read ? read.getType() : access->getOperand(0).getType();
    Value zero = arith::ConstantOp::create(builder, builder.getZeroAttr(type));
    if (read)
      read.replaceAllUsesWith(zero);
    else
      access->setOperand(0, zero);
  }
  if (!runs.getDefiningOp<arith::ConstantOp>())
    place = scf::IfOp::create(builder, runs).thenYield();
  // An unrolled loop has the same access many times.
  DenseSet<std::pair<Value, unsigned>> seen;
  for (Operation *access : accesses) {
    if (seen.insert({access->getOperands().back(), isa<ReadOp>(access)}).second)
      access->moveBefore(place);
    else
      access->erase();
  }
}

OwningOpRef<ModuleOp> withPromotedElements(ModuleOp module) {
  OwningOpRef<ModuleOp> copy = module.clone();
  copy->walk([](gpu::GPUFuncOp kernel) {
    for (BlockArgument pointer : kernel.getArguments().take_front(kernel.getNumArguments())) {
      if (!kernel.getArgAttr(pointer.getArgNumber(), "llvm.noalias") ||
          kernel.getArgAttr(pointer.getArgNumber(), "llvm.readonly"))
        continue;
      kernel.walk([&](scf::ForOp loop) {
        if (SmallVector<Operation *> accesses = invariantAccesses(loop, pointer); !accesses.empty())
          promote(loop, accesses);
      });
    }
  });
  return copy;
}

} // namespace gpuopt::cost
