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

  // An insertion sort from the outside in: statements beside an inner loop take part in every
  // exchange of the loops around them, and are distributed only when that loop moves out.
  for (size_t next : llvm::seq(ranks.size())) {
    for (size_t at = next; at > 0 && ranks[at] < ranks[at - 1]; --at) {
      SmallVector<LoopOp> loops = loopsAround(statement);
      LoopOp inner = loops[at];
      orderByDependences(llvm::to_vector_of<Operation *>(isolate(inner, loops[at - 1])));
      interchange(inner->getParentOfType<LoopOp>(), inner);
      std::swap(ranks[at], ranks[at - 1]);
    }
  }
  return success();
}

} // namespace gpuopt::scheduling
