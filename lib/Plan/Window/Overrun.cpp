// Lets a statement that reads windows run over the whole of a partial tile, where the further
// iterations can be seen to have no effect.

#include "Overrun.h"

#include "BodyEdits.h"
#include "gpuopt/Analysis/AccessAttributes.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Dialect/Speculation.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt {

static bool isPrivateSum(const Access &access, const KernelShape &shape, const isl::set &tiles) {
  auto scalar = access.array.getDefiningOp<TemporaryOp>();
  isl::set domain = domainOf(access.owner());
  if (!scalar || !scalar.getSizes().empty() || !access.isSum() || access.isAtomic() ||
      !domain.is_subset(access.subscripts().domain()))
    return false;
  isl::map elements = plainSubscripts(access).as_map().intersect_domain(tiles);
  isl::map sharers = elements.apply_range(elements.reverse());
  if (!tiles.is_subset(elements.domain()) || !sharers.is_subset(equalUpTo(sharers, shape.depth())))
    return false;
  isl::set added = tiles.subtract(domain).apply(elements);
  return llvm::all_of(scalar->getUsers(), [&](Operation *user) {
    return Access(user).elements().range().is_disjoint(added);
  });
}

void overrunIf(Value condition, const KernelShape &shape, const WindowSlice &slice,
               const isl::set &tiles, function_ref<bool(const Access &)> isSafeRead) {
  StatementOp statement = slice.statement;
  isl::set domain = domainOf(statement);
  auto check = [&](Operation *op) {
    bool isSafe = isa<LoadOp, StoreOp>(op)
                      ? isSafeRead(Access(op)) || isPrivateSum(Access(op), shape, tiles)
                      : isa<scf::IfOp, scf::YieldOp>(op) || canSpeculate(op);
    return isSafe ? WalkResult::advance() : WalkResult::interrupt();
  };
  isl::pw_multi_aff counters = iteratorsOf(statement).value_or(scheduleOf(statement));
  counters = counters.gist(counters.domain());
  if (tiles.is_subset(domain) || !tiles.is_subset(counters.domain()) ||
      statement.getBody()->walk(check).wasInterrupted())
    return;

  for (Access &access : accessesIn(statement)) {
    if (access.op == condition.getDefiningOp())
      continue;
    access.redirect(access.array, plainSubscripts(access));
    makeConditional(access.op);
  }
  ImplicitLocOpBuilder builder(statement.getLoc(), statement);
  setIterators(statement, counters);
  statement.setDomain(poly::print(tiles.coalesce()));

  builder.setInsertionPointAfterValue(condition);
  Value isReal = arith::CmpIOp::create(builder, arith::CmpIPredicate::ne,
                                       addArgument(statement, domain.indicator_function()),
                                       arith::ConstantIndexOp::create(builder, 0));
  auto guard = scf::IfOp::create(builder, arith::OrIOp::create(builder, isReal, condition));
  while (Operation *op = guard->getNextNode())
    op->moveBefore(guard.thenYield());
}

} // namespace gpuopt
