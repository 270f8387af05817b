// Loop fusion.

#include "Tree.h"
#include "gpuopt/Schedule/Primitives.h"

using namespace mlir;

namespace gpuopt::scheduling {

static void absorb(LoopOp fused, LoopOp other, Location loc) {
  SmallVector<LoopOp> loops = loopsIn(other);
  for (LoopOp inner : llvm::drop_begin(loops)) {
    if (inner.getName() != fused.getName())
      continue;
    inner.setName(
        poly::freshName(inner.getName(), [&](StringRef name) { return isNameTaken(inner, name); }));
    emitRemark(loc) << "the inner loop '" << fused.getName() << "' is now named '"
                    << inner.getName() << "', since the fused loop has its name";
  }
  SmallVector<StageAttr> stages = stagesOf(fused);
  for (StageAttr stage : stagesOf(other))
    if (llvm::none_of(stages, [&](StageAttr kept) {
          return kept.getArray() == stage.getArray() && kept.getMemory() == stage.getMemory();
        }))
      stages.push_back(stage);
  setStages(fused, stages);
  fused.getBody()->getOperations().splice(fused.getBody()->end(), other.getBody()->getOperations());
  other.erase();
}

LogicalResult fuse(ArrayRef<StatementOp> statements, LoopOp loop, Location loc) {
  unsigned depth = depthOf(loop);
  SmallVector<LoopOp> loops;
  for (StatementOp statement : statements) {
    int64_t number = statement.getNumbers().front();
    if (depthOf(statement) <= depth)
      return emitError(loc) << "statement " << number << " has no loop to fuse with loop '"
                            << loop.getName() << "'";
    LoopOp own = loopsAround(statement)[depth];
    if (own->getParentOp() != loop->getParentOp())
      return emitError(loc) << "statement " << number << " is not in the loops around loop '"
                            << loop.getName() << "'; fuse the outer loops first";
    if (!isSameMapping(own.getMappingAttr(), loop.getMappingAttr()))
      return emitError(loc) << "loops '" << loop.getName() << "' and '" << own.getName()
                            << "' are mapped differently; fuse them before cudaize";
    if (!llvm::is_contained(loops, own))
      loops.push_back(own);
  }
  llvm::sort(loops, [](LoopOp first, LoopOp second) { return first->isBeforeInBlock(second); });

  // What stood between the loops goes before or after the fused one, as its dependences demand.
  SmallVector<Operation *> nodes = {loops.front()};
  for (Operation *node = loops.front(); node != loops.back(); node = node->getNextNode())
    if (!llvm::is_contained(loops, dyn_cast<LoopOp>(node)))
      nodes.push_back(node);
  for (LoopOp other : llvm::drop_begin(loops))
    absorb(loops.front(), other, loc);
  orderByDependences(nodes);
  orderByDependences(llvm::to_vector(llvm::make_pointer_range(*loops.front().getBody())));
  return success();
}

} // namespace gpuopt::scheduling
