#include "Rivals.h"

#include "Alarms.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt {

static bool mayMeet(const Appends &first, const Appends &second) {
  for (StoreOp one : first.stores)
    for (StoreOp other : second.stores)
      if (!Access(one).elements().range().is_disjoint(Access(other).elements().range()))
        return true;
  return false;
}

LogicalResult findRivals(const Scan &scan, ArrayRef<Recurrence> recurrences,
                         std::vector<Rivals> &rivals) {
  std::vector<AppendingCounter> counters;
  for (auto [position, recurrence] : llvm::enumerate(recurrences)) {
    for (const Appends &appends : findAppends(recurrence, scan.statements)) {
      if (!appends.stores.front()->hasAttr(attr::appends))
        continue;
      AppendingCounter counter{position, arrayName(recurrence.accesses.front().array), appends};
      for (const AppendingCounter &other : counters)
        if (other.appends.array == appends.array && mayMeet(other.appends, appends))
          rivals.push_back({other, counter});
      counters.push_back(counter);
    }
  }
  if (rivals.empty() || scan.isWhole)
    return success();
  return emitError(scan.permit.getOrigin(), "two counters fill '")
         << arrayName(rivals.front()[0].appends.array)
         << "', so their scan must lie in one launch; map all its outer loops";
}

void testApart(ImplicitLocOpBuilder &b, const Rivals &rivals,
               function_ref<Value(size_t, bool)> valueOf) {
  // The first subscript that a counter has passed, and the one after the last.
  auto filledBy = [&](const AppendingCounter &counter) {
    const Appends &appends = counter.appends;
    auto constant = [&](int64_t value) { return arith::ConstantIndexOp::create(b, value); };
    auto edge = [&](bool isAfter) -> Value {
      Value value =
          arith::IndexCastOp::create(b, b.getIndexType(), valueOf(counter.position, isAfter));
      value = arith::MulIOp::create(b, value, constant(appends.direction * appends.scale));
      return arith::AddIOp::create(
          b, value, constant(appends.direction > 0 ? appends.offset : 1 - appends.offset));
    };
    Value begin = edge(false), end = edge(true);
    return appends.direction > 0 ? std::pair(begin, end) : std::pair(end, begin);
  };
  const auto &[one, other] = rivals;
  auto [low, high] = filledBy(one);
  auto [otherLow, otherHigh] = filledBy(other);
  low = arith::MaxSIOp::create(b, low, otherLow);
  high = arith::MinSIOp::create(b, high, otherHigh);
  Value overlap = arith::CmpIOp::create(b, arith::CmpIPredicate::slt, low, high);
  auto branch = scf::IfOp::create(b, overlap);
  b.setInsertionPointToStart(branch.thenBlock());
  raiseAlarm(b, b.getLoc(), branch->getParentOfType<NestOp>(),
             ("the counters '" + one.name + "' and '" + other.name +
              "' fill different elements of '" + arrayName(one.appends.array) + "'")
                 .str());
}

} // namespace gpuopt
