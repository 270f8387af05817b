#include "gpuopt/Analysis/Permits.h"

#include "gpuopt/Analysis/Dimensions.h"
#include "gpuopt/Analysis/Nest.h"

using namespace mlir;

namespace gpuopt {

SmallVector<PermitAttr> permitsOf(StatementOp statement) {
  if (!statement.getPermitsAttr())
    return {};
  return llvm::to_vector(statement.getPermitsAttr().getAsRange<PermitAttr>());
}

static void addPermitsTo(ArrayRef<StatementOp> statements, LoopOp loop,
                         std::optional<Combining> combining, Location loc) {
  int64_t id = 0;
  for (StatementOp statement : statementsIn(loop->getParentOfType<NestOp>()))
    for (PermitAttr permit : permitsOf(statement))
      id = std::max(id, permit.getId() + 1);

  Builder builder(loop.getContext());
  for (StatementOp statement : statements) {
    unsigned count = depthOf(loop) + (combining == Combining::scan ? 0 : 1);
    StringAttr loops =
        builder.getStringAttr(poly::print(leadingResults(scheduleOf(statement), count)));
    auto permits = llvm::to_vector_of<Attribute>(permitsOf(statement));
    permits.push_back(PermitAttr::get(loop.getContext(), id, loops, combining, loc));
    statement.setPermitsAttr(builder.getArrayAttr(permits));
  }
}

void addPermits(LoopOp loop, std::optional<Combining> combining, Location loc) {
  addPermitsTo(statementsIn(loop), loop, combining, loc);
}

void addProvenPermit(LoopOp loop, StatementOp statement) {
  addPermitsTo(statement, loop, std::nullopt, UnknownLoc::get(loop.getContext()));
}

} // namespace gpuopt
