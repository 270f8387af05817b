// Dead store elimination within a loop, for a store that every iteration repeats.

#include "LastStores.h"

#include "Carry.h"
#include "gpuopt/Analysis/Choice.h"
#include "gpuopt/Analysis/Legality.h"
#include "gpuopt/Analysis/NestEdits.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Schedule/Lookup.h"
#include "gpuopt/Schedule/Scan.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace gpuopt::scheduling {

/// The iterations of `store` that it does not overwrite itself, if there are others, and nothing in
/// the same run of the loop reads what those store.
static std::optional<isl::set> findSurvivors(LoopOp loop, const Access &store) {
  if (store.isUncertain() || store.update || store.op->hasAttr(attr::running))
    return std::nullopt;
  isl::map elements = store.elements();
  isl::set dead = earlierIterations(loop, store.statement())
                      .intersect(elements.apply_range(elements.reverse()))
                      .range();
  if (dead.is_empty())
    return std::nullopt;
  auto inRun = [&](const Access &access, const isl::map &touched) {
    return indicesOutside(loop, access.statement()).as_map().reverse().apply_range(touched);
  };
  isl::map lost = inRun(store, elements.intersect_domain(dead));
  for (const Access &read : accessesIn(loop))
    if (!read.writes &&
        (mayAlias(read.array, store.array) ||
         (read.array == store.array && !inRun(read, read.elements()).intersect(lost).is_empty())))
      return std::nullopt;
  return elements.domain().subtract(dead).coalesce();
}

LogicalResult keepLastStores(LoopOp loop, StringRef array, Location loc) {
  auto nest = loop->getParentOfType<NestOp>();
  // In a legal schedule, no read outside the loop comes between two stores of one run.
  if (findArrays(nest, array, loc).empty() || failed(checkLegality(nest)))
    return failure();
  OwningOpRef<LoopOp> untouched = loop.clone();
  llvm::for_each(statementsIn(loop), forwardStores);
  bool hasChanged = false;
  for (Access &store : accessesIn(loop)) {
    if (!store.writes || !isNamed(store.array, array))
      continue;
    std::optional<isl::set> last = findSurvivors(loop, store);
    if (!last || !canTest(store.statement(), *last))
      continue;
    OpBuilder builder(store.op);
    Location at = store.op->getLoc();
    store.op->moveBefore(scf::IfOp::create(builder, at, emitTest(builder, at, *last)).thenYield());
    store.redirect(store.array, store.subscripts().intersect_domain(*last));
    hasChanged = true;
  }
  if (hasChanged)
    return success();
  loop.getRegion().takeBody(untouched->getRegion());
  return emitError(loc)
         << "loop '" << loop.getName() << "' has no store to '" << array
         << "' that it repeats whatever the data, and whose element it does not read";
}

/// Whether `value` is 0 or 1 more than a load of the counter, or than 0 if there is no counter.
static bool risesByAtMostOne(Value value, const Recurrence *counter) {
  if (std::optional<Choice> choice = asChoice(value))
    return risesByAtMostOne(choice->ifTrue, counter) && risesByAtMostOne(choice->ifFalse, counter);
  if (auto widened = value.getDefiningOp<arith::ExtUIOp>(); widened && !counter)
    return widened.getIn().getType().isInteger(1);
  if (auto widened = value.getDefiningOp<arith::ExtSIOp>(); widened && !counter)
    return !widened.getIn().getType().isInteger(1) && risesByAtMostOne(widened.getIn(), nullptr);
  if (!counter)
    return isZeroInteger(value) || isOneInteger(value);
  auto isOld = [&](Value old) {
    return old.getDefiningOp<LoadOp>() &&
           runningValueOf(Access(old.getDefiningOp())) == counter->number;
  };
  auto sum = value.getDefiningOp<arith::AddIOp>();
  return isOld(value) || (sum && isOld(sum.getLhs()) && risesByAtMostOne(sum.getRhs(), nullptr));
}

SmallVector<StoreOp> skipOverwrittenAppends(LoopOp loop, const Recurrence &counter) {
  auto statement = dyn_cast<StatementOp>(loop.getBody()->front());
  if (!statement || statement->getNextNode() || counter.accesses.size() != 2 ||
      !(counter.type.isInteger(32) || counter.type.isInteger(64)))
    return {};
  auto old = dyn_cast<LoadOp>(counter.accesses[0].op);
  auto step = dyn_cast<StoreOp>(counter.accesses[1].op);
  if (!old || !step || !risesByAtMostOne(step.getValue(), &counter) ||
      step->getParentOfType<LoopLikeOpInterface>() !=
          statement->getParentOfType<LoopLikeOpInterface>())
    return {};

  isl::map earlier = earlierIterations(loop, statement);
  isl::set last = domainOf(statement).subtract(earlier.range());
  SmallVector<StoreOp> stores;
  for (StoreOp store : statement.getBody()->getOps<StoreOp>()) {
    if (store.getIndirect().size() != 1 || store.getConditional())
      continue;
    Value subscript = store.getIndirect().front();
    while (
        isa_and_nonnull<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp, arith::ExtUIOp>(
            subscript.getDefiningOp()))
      subscript = subscript.getDefiningOp()->getOperand(0);
    isl::map elements = Access(store).elements();
    auto isInTheWay = [&](const Access &other) {
      return other.op != store && mayOverlap(other.array, store.getArray());
    };
    if (subscript == old.getResult() && llvm::none_of(accessesIn(statement), isInTheWay) &&
        earlier.is_subset(elements.apply_range(elements.reverse())))
      stores.push_back(store);
  }
  if (stores.empty() || !canTest(statement, last))
    return {};

  auto b = ImplicitLocOpBuilder::atBlockEnd(step.getLoc(), statement.getBody());
  Value next = b.clone(*old)->getResult(0);
  Value moves = arith::CmpIOp::create(b, arith::CmpIPredicate::ne, next, old);
  Value isLast = emitTest(b, b.getLoc(), last);
  auto branch = scf::IfOp::create(b, arith::OrIOp::create(b, moves, isLast));
  for (StoreOp store : stores) {
    store->moveBefore(branch.thenYield());
    store.setConditional(true);
  }
  return stores;
}

SmallVector<Operation *> deferStore(LoopOp loop, StoreOp store) {
  Access access(store);
  StatementOp statement = access.statement();
  isl::map earlier = earlierIterations(loop, statement);
  isl::set first = domainOf(statement).subtract(earlier.domain());
  isl::set last = domainOf(statement).subtract(earlier.range());
  if (!canTest(statement, first) || !canTest(statement, last))
    return {};

  Location loc = store.getLoc();
  auto b = ImplicitLocOpBuilder::atBlockBegin(loc, statement.getBody());
  auto add = [&](StringRef role, Type type) {
    return addTemporary(loop->getParentOfType<NestOp>(), loc, role + arrayName(access.array),
                        depthOf(loop), type);
  };
  Type flag = b.getI32Type();
  TemporaryOp latest = add("latest ", store.getValue().getType()), isSet = add("stored ", flag);
  isl::pw_multi_aff cell = indicesOutside(loop, statement);
  auto put = [&](Value value, Value temporary) {
    addStore(b, loc, value, temporary, cell).setConditional(true);
  };
  auto get = [&](Value temporary) -> Value {
    LoadOp load = addLoad(b, loc, temporary, cell);
    load.setConditional(true);
    return load;
  };
  Value zero = arith::ConstantIntOp::create(b, flag, 0);
  b.setInsertionPointToStart(scf::IfOp::create(b, emitTest(b, loc, first)).thenBlock());
  put(zero, isSet);
  b.setInsertionPoint(store);
  put(store.getValue(), latest);
  put(arith::ConstantIntOp::create(b, flag, 1), isSet);

  b.setInsertionPointToEnd(statement.getBody());
  b.setInsertionPointToStart(scf::IfOp::create(b, emitTest(b, loc, last)).thenBlock());
  Value happens = arith::CmpIOp::create(b, arith::CmpIPredicate::ne, get(isSet), zero);
  b.setInsertionPointToStart(scf::IfOp::create(b, happens).thenBlock());
  store.getValueMutable().assign(get(latest));
  store->moveBefore(b.getBlock()->getTerminator());
  access.redirect(access.array, access.subscripts().intersect_domain(last));
  return {latest, isSet};
}

} // namespace gpuopt::scheduling
