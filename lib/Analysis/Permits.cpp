#include "gpuopt/Analysis/Permits.h"

#include "gpuopt/Analysis/Nest.h"

using namespace mlir;

namespace gpuopt {

static void addPermitsTo(ArrayRef<StatementOp> statements, LoopOp loop,
                         std::optional<Combining> combining, Location loc) {
  int64_t id = 0;
  for (StatementOp statement : statementsIn(loop->getParentOfType<NestOp>()))
    if (ArrayAttr permits = statement.getPermitsAttr())
      for (PermitAttr permit : permits.getAsRange<PermitAttr>())
        id = std::max(id, permit.getId() + 1);

  Builder builder(loop.getContext());
  for (StatementOp statement : statements) {
    isl::pw_multi_aff schedule = scheduleOf(statement);
    SmallVector<isl::pw_aff> indices = poly::results(schedule);
    indices.truncate(depthOf(loop) + (combining == Combining::scan ? 0 : 1));
    StringAttr loops =
        builder.getStringAttr(poly::print(poly::tuple(schedule.space().domain(), indices)));
    SmallVector<Attribute> permits;
    if (statement.getPermitsAttr())
      llvm::append_range(permits, statement.getPermitsAttr());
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
