// In `if (keep(a[i])) a[k++] = a[i]`, the counter cannot overtake the loop. So every load finds the
// element as it was before the loop, although subscripts alone do not show that.

#include "InPlace.h"

#include "Carry.h"
#include "gpuopt/Analysis/NestEdits.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace gpuopt::scheduling {

/// The constant that a statement before the loop gives to a local counter in each run of it.
static std::optional<int64_t> startOf(LoopOp loop, const Recurrence &counter) {
  const Access &own = counter.accesses.front();
  isl::map cells =
      indicesOutside(loop, own.statement()).as_map().reverse().apply_range(own.elements());
  for (Operation *node = loop->getPrevNode(); node; node = node->getPrevNode()) {
    SmallVector<Access> accesses = accessesIn(node);
    for (const Access &access : llvm::reverse(accesses)) {
      if (!access.writes || !mayOverlap(access.array, own.array))
        continue;
      if (access.owner() != node || access.array != own.array || access.isUncertain() ||
          !cells.is_subset(indicesOf(access.statement()).reverse().apply_range(access.elements())))
        return std::nullopt;
      return getConstantIntValue(cast<StoreOp>(access.op).getValue());
    }
  }
  return std::nullopt;
}

/// Whether all elements before that of `load` are all that the earlier iterations can have stored.
static bool staysAhead(LoopOp loop, const Access &load, const Appends &appends, int64_t start) {
  StatementOp statement = load.statement();
  isl::set pairs = earlierIterations(loop, statement).wrap();
  isl::space space = pairs.space().unwrap();
  isl::pw_aff index = scheduleOf(statement).at(static_cast<int>(depthOf(loop)));
  isl::pw_aff steps =
      index.pullback(space.domain_map_multi_aff()).sub(index.pullback(space.range_map_multi_aff()));
  isl::pw_aff subscript =
      load.subscripts().at(static_cast<int>(appends.dim)).pullback(space.domain_map_multi_aff());
  isl::pw_aff end = steps.scale(appends.mostAdvance).add_constant(start + appends.offset);
  return !load.isUncertain() && domainOf(statement).is_subset(load.subscripts().domain()) &&
         pairs.is_subset(subscript.ge_set(end).intersect(steps.gt_set(steps.scale(0))));
}

SmallVector<Operation *> readFromCopy(LoopOp loop, const Recurrence &counter,
                                      const Appends &appends, int64_t number) {
  auto statement = dyn_cast<StatementOp>(loop.getBody()->front());
  auto nest = loop->getParentOfType<NestOp>();
  std::optional<int64_t> start = startOf(loop, counter);
  if (!statement || statement->getNextNode() || !start || appends.direction != 1 ||
      appends.scale != 1 || nest.getIllegalSinceAttr())
    return {};
  SmallVector<Access> loads;
  bool hasStored = false;
  for (const Access &access : accessesIn(statement)) {
    if (mayAlias(access.array, appends.array))
      return {};
    if (access.array != appends.array)
      continue;
    if (access.writes ? !llvm::is_contained(appends.stores, access.op)
                      : hasStored || !staysAhead(loop, access, appends, *start))
      return {};
    hasStored |= access.writes;
    if (!access.writes)
      loads.push_back(access);
  }
  if (loads.empty())
    return {};

  Location loc = statement.getLoc();
  OpBuilder builder(loop);
  auto copying = LoopOp::create(builder, loc, loop.getName());
  SmallVector<Operation *> made = {copying};
  builder.setInsertionPointToStart(copying.getBody());
  std::string name = ("copy of " + arrayName(appends.array)).str();
  auto copy = StatementOp::create(builder, loc, ArrayRef(number), statement.getDomain(),
                                  statement.getOrderAttr(), statement.getSchedule(),
                                  builder.getStrArrayAttr({"make a " + name}), nullptr);
  addBody(builder, copy, statement.getBody()->getNumArguments());
  for (Access &load : loads) {
    Value value = builder.clone(*load.op)->getResult(0);
    TemporaryOp temporary = addTemporary(nest, loc, name, depthOf(statement), value.getType());
    addStore(builder, loc, value, temporary, scheduleOf(statement));
    load.redirect(temporary, scheduleOf(statement));
    made.push_back(temporary);
  }
  return made;
}

} // namespace gpuopt::scheduling
