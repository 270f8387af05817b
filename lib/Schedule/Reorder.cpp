#include "Tree.h"
#include "gpuopt/Schedule/Primitives.h"

using namespace mlir;

namespace gpuopt::scheduling {

LogicalResult reorder(StatementOp statement, ArrayRef<LoopOp> order, Location loc) {
  for (LoopOp loop : order)
    if (llvm::count(order, loop) > 1)
      return emitError(loc) << "loop '" << loop.getName() << "' is listed twice";
  SmallVector<size_t> ranks = llvm::map_to_vector(loopsAround(statement), [&](LoopOp loop) {
    return static_cast<size_t>(llvm::find(order, loop) - order.begin());
  });

  // Editing a schedule is slow, so each takes all its exchanges at once, when it is next needed.
  llvm::MapVector<StatementOp, SmallVector<size_t>> exchanges;
  auto editSchedules = [&] {
    for (const auto &[edited, levels] : exchanges.takeVector())
      editIndices(edited, [&](Indices &indices) {
        for (size_t level : levels)
          std::swap(indices[level - 1], indices[level]);
      });
  };

  // An insertion sort from the outside in: statements beside an inner loop take part in every
  // exchange of the loops around them, and are distributed only when that loop moves out.
  for (size_t next : llvm::seq(ranks.size())) {
    for (size_t at = next; at > 0 && ranks[at] < ranks[at - 1]; --at) {
      SmallVector<LoopOp> loops = loopsAround(statement);
      LoopOp inner = loops[at];
      if (SmallVector<LoopOp> pieces = isolate(inner, loops[at - 1]); pieces.size() > 1) {
        editSchedules();
        orderByDependences(llvm::to_vector_of<Operation *>(pieces));
      }
      swapLoops(inner->getParentOfType<LoopOp>(), inner);
      for (StatementOp moved : statementsIn(inner))
        exchanges[moved].push_back(at);
      std::swap(ranks[at], ranks[at - 1]);
    }
  }
  editSchedules();
  return success();
}

} // namespace gpuopt::scheduling
