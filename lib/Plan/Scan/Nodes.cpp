#include "Nodes.h"

#include "BodyEdits.h"
#include "gpuopt/Analysis/NestEdits.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace gpuopt {

SmallVector<StatementOp> statementsOf(ArrayRef<Operation *> nodes) {
  SmallVector<StatementOp> statements;
  for (Operation *node : nodes)
    statements.append(statementsIn(node));
  return statements;
}

Nodes copyNodes(const Nodes &nodes, IRMapping &copies) {
  OpBuilder b(nodes.front());
  Nodes copied =
      llvm::map_to_vector(nodes, [&](Operation *node) { return b.clone(*node, copies); });
  for (Operation *node : copied)
    node->walk([](LoopOp loop) { loop.removePipelineAttr(); });
  for (StatementOp statement : statementsOf(copied)) {
    statement.setNumbers({});
    statement.removePermitsAttr();
    statement.removeSourceOrderAttr();
  }
  return copied;
}

Stretch copyOf(const Stretch &stretch, const IRMapping &copies) {
  return {llvm::map_to_vector(stretch.nodes, [&](Operation *node) { return copies.lookup(node); }),
          stretch.rounds ? cast<LoopOp>(copies.lookup(&*LoopOp(stretch.rounds))) : nullptr};
}

void sliceNodes(const Nodes &nodes, function_ref<bool(Operation *)> isWanted) {
  for (StatementOp statement : statementsOf(nodes)) {
    statement.walk([&](Operation *op) {
      if (op->getNumRegions() == 0 && !wouldOpBeTriviallyDead(op) &&
          !op->hasTrait<OpTrait::IsTerminator>() && !isWanted(op))
        op->erase();
    });
    eraseDeadOps(statement);
  }
}

void eraseEmpty(const Nodes &nodes) {
  for (Operation *node : nodes)
    node->walk([](Operation *op) {
      if (isa<LoopOp, StatementOp>(op) && op->getRegion(0).front().empty())
        op->erase();
    });
}

} // namespace gpuopt
