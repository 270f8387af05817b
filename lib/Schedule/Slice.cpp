#include "Slice.h"

#include "gpuopt/Schedule/Lookup.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;

namespace gpuopt::scheduling {

bool canBeSliced(StatementOp statement) {
  auto isDivisible = [&](Operation *op) {
    return WalkResult(success(op == statement || isa<LoadOp, StoreOp>(op) ||
                              isMemoryEffectFree(op) ||
                              op->hasTrait<OpTrait::HasRecursiveMemoryEffects>()));
  };
  return !statement.walk(isDivisible).wasInterrupted();
}

static bool assigns(StringRef line, Value array) {
  StringRef target = line.ltrim("*(");
  return target.consume_front(arrayName(array).split('.').first) &&
         !isIdentifier(("a" + target.take_front()).str());
}

void keepStores(StatementOp statement, function_ref<bool(Value)> isKept) {
  SmallVector<Value> kept, dropped;
  for (const Access &access : accessesIn(statement)) {
    if (!access.writes)
      continue;
    (isKept(access.array) ? kept : dropped).push_back(access.array);
    if (!isKept(access.array))
      access.op->erase();
  }
  statement->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != statement && isOpTriviallyDead(op))
      op->erase();
  });
  if (ArrayAttr text = statement.getTextAttr()) {
    auto lines = llvm::filter_to_vector(text, [&](Attribute line) {
      auto isTarget = [&](Value array) { return assigns(cast<StringAttr>(line), array); };
      return llvm::any_of(kept, isTarget) || llvm::none_of(dropped, isTarget);
    });
    if (!lines.empty())
      statement.setTextAttr(ArrayAttr::get(statement.getContext(), lines));
  }
}

} // namespace gpuopt::scheduling
