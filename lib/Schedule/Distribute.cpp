#include "Tree.h"
#include "gpuopt/Schedule/Primitives.h"

using namespace mlir;

namespace gpuopt::scheduling {

LogicalResult distribute(ArrayRef<StatementOp> statements, LoopOp loop, Location loc) {
  for (StatementOp statement : statements)
    if (!loop->isAncestor(statement))
      return emitError(loc) << "statement " << statement.getNumbers().front()
                            << " is not in the same loop '" << loop.getName() << "' as the first";
  SmallVector<StatementOp> inOrder = llvm::filter_to_vector(
      statementsIn(loop), [&](StatementOp s) { return llvm::is_contained(statements, s); });

  if (inOrder.size() < statements.size()) {
    StringRef cause = "statements under one data-dependent branch or loop cannot be separated";
    if (inOrder.size() == 1)
      return emitError(loc, cause);
    emitRemark(loc, cause);
  }

  SmallVector<LoopOp> pieces = {loop};
  if (inOrder.size() == 1)
    pieces = isolate(inOrder.front(), loop);
  for (StatementOp statement : llvm::drop_begin(inOrder))
    pieces.push_back(cutBefore(statement, pieces.back()));
  orderByDependences(llvm::to_vector_of<Operation *>(pieces));
  return success();
}

} // namespace gpuopt::scheduling
