#include "Delivery.h"

#include "Alarms.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt {

Value Delivery::next(OpBuilder &builder, Location loc, const isl::pw_multi_aff &element, Value old,
                     const Tuple &tuple) {
  Value value = combiner.apply(builder, loc, old, tuple);
  if (!replay) {
    testOrder(builder, loc, old, tuple);
    return value;
  }
  auto choice = scf::IfOp::create(builder, loc, value.getType(),
                                  combiner.orderMatters(builder, loc, tuple), true);
  OpBuilder inside = choice.getThenBodyBuilder();
  Value hasNaN = combiner.getUpdate().takesNaN() ? combiner.hasNaN(inside, loc, tuple) : nullptr;
  scf::YieldOp::create(inside, loc, replay->emit(inside, loc, element, old, hasNaN));
  inside = choice.getElseBodyBuilder();
  scf::YieldOp::create(inside, loc, value);
  return choice.getResult(0);
}

void Delivery::makeAtomic(StoreOp store, const Tuple &tuple) {
  OpBuilder builder(store);
  auto atomic = StoreOp::create(
      builder, store.getLoc(), combiner.isPlain() ? Type() : elementTypeOf(store.getArray()),
      tuple.front(), store.getArray(), store.getSubscripts(), store.getIndirect(),
      store.getIndirectDims(), store.getConditional(), combiner.getUpdate(), /*atomic=*/true);
  testOrder(builder, store.getLoc(), atomic.getOld(), tuple);
  store.erase();
}

void Delivery::testOrder(OpBuilder &builder, Location loc, Value old, const Tuple &tuple) {
  if (!combiner.isOrderSensitive())
    return;
  Value matters = isReordered ? combiner.orderMatters(builder, loc, old, tuple)
                              : combiner.orderMatters(builder, loc, tuple);
  OpBuilder inside = scf::IfOp::create(builder, loc, matters).getThenBodyBuilder();
  UpdateAttr update = combiner.getUpdate();
  raiseAlarm(inside, loc, nest,
             llvm::formatv("the {0} '{1}' meets {2}no tie of 0.0 with -0.0",
                           update.getKind() == Operator::min ? "minimum" : "maximum", name,
                           update.takesNaN() ? "no NaN, and " : "")
                 .str());
}

void updateOneByOne(ArrayRef<Access> updates, Delivery &delivery, bool isAtomic) {
  const Combiner &combiner = delivery.combiner;
  for (const Access &update : updates) {
    if (update.writes) {
      if (combiner.isPlain())
        cast<StoreOp>(update.op).setAtomic(true);
      continue;
    }
    auto old = cast<LoadOp>(update.op);
    OpBuilder builder(old);
    Tuple identity = combiner.identity(builder, old.getLoc());
    if (combiner.isPlain()) {
      // With the identity in place of the old value, a store's operand is what it adds.
      old->replaceAllUsesWith(identity);
      old.erase();
      continue;
    }
    auto [tuple, store] = combiner.collect(old, identity);
    if (isAtomic) {
      delivery.makeAtomic(store, tuple);
      old.erase();
      continue;
    }
    builder.setInsertionPoint(store);
    store.getValueMutable().assign(
        delivery.next(builder, store.getLoc(), update.subscripts(), old, tuple));
  }
}

} // namespace gpuopt
