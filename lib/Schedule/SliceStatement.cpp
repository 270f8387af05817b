#include "SliceStatement.h"

#include "gpuopt/Analysis/NestEdits.h"
#include "gpuopt/Schedule/Lookup.h"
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

void keepStores(StatementOp statement, function_ref<bool(const Access &)> isKept) {
  SmallVector<bool> areKept;
  SmallVector<Value> kept, dropped;
  for (const Access &access : accessesIn(statement)) {
    if (!access.writes)
      continue;
    areKept.push_back(isKept(access));
    (areKept.back() ? kept : dropped).push_back(access.array);
    if (!areKept.back())
      access.op->erase();
  }
  eraseDeadOps(statement);
  if (ArrayAttr text = statement.getTextAttr()) {
    SmallVector<Attribute> lines;
    for (auto [at, line] : llvm::enumerate(text.getAsRange<StringAttr>())) {
      auto isTarget = [&](Value array) { return assigns(line, array); };
      bool isDropped = llvm::any_of(dropped, isTarget);
      // Where only some stores to an array go, their order tells their lines.
      if (isDropped && llvm::any_of(kept, isTarget))
        isDropped = text.size() == areKept.size() && !areKept[at];
      if (!isDropped)
        lines.push_back(line);
    }
    if (!lines.empty())
      statement.setTextAttr(ArrayAttr::get(statement.getContext(), lines));
  }
}

} // namespace gpuopt::scheduling
