// Divides a statement that makes several assignments, so that they can be scheduled
// apart. Both halves keep the original time of the whole, unless one must follow the other.

#include "Order.h"
#include "SliceStatement.h"
#include "Tree.h"
#include "gpuopt/Analysis/Dependences.h"
#include "gpuopt/Schedule/Elimination.h"
#include "gpuopt/Schedule/Lookup.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace gpuopt::scheduling {

/// Whether a store goes to another element in each iteration of the loop at `level`.
static bool movesAt(const Access &store, unsigned level) {
  isl::map elements = indicesOf(store.statement()).reverse().apply_range(store.elements());
  isl::map pairs = elements.apply_range(elements.reverse());
  for (unsigned other : llvm::seq(depthOf(store.op)))
    pairs = other == level ? pairs : equalAt(pairs, other);
  return pairs.is_single_valued();
}

/// The level of the innermost loop along which some of the stores stay in place.
static std::optional<unsigned> findSum(ArrayRef<Access> stores, unsigned depth) {
  for (unsigned level : llvm::reverse(llvm::seq(depth)))
    if (!llvm::all_of(stores, [&](const Access &one) { return movesAt(one, level); }))
      return level;
  return std::nullopt;
}

/// The accesses of the two that may touch one element in one iteration, if either writes.
static SmallVector<std::pair<Operation *, Operation *>> findMeetings(StatementOp first,
                                                                     StatementOp second) {
  SmallVector<std::pair<Operation *, Operation *>> meetings;
  for (const Access &one : accessesIn(first))
    for (const Access &other : accessesIn(second))
      if ((one.writes || other.writes) &&
          (mayAlias(one.array, other.array) ||
           (one.array == other.array && !one.elements().is_disjoint(other.elements()))))
        meetings.emplace_back(one.op, other.op);
  return meetings;
}

/// Whether it runs at most once in an iteration, and belongs to no search or scan.
static bool standsAlone(Operation *access) {
  return !access->getParentOfType<LoopLikeOpInterface>() && !access->hasAttr(attr::search) &&
         !access->hasAttr(attr::running);
}

LogicalResult extract(StatementOp statement, LoopOp loop, StringRef array, int64_t number,
                      Location loc) {
  auto nest = loop->getParentOfType<NestOp>();
  if ((!array.empty() && findArrays(nest, array, loc).empty()) ||
      failed(checkNewNumber(nest, number, loc)))
    return failure();
  auto refuse = [&] {
    std::string which = array.empty() ? "along the innermost loop" : "to '" + array.str() + "'";
    return emitError(loc) << "the stores " << which << " cannot leave statement "
                          << statement.getNumbers().front() << ": ";
  };
  auto stores = llvm::filter_to_vector(accessesIn(statement), std::mem_fn(&Access::writes));
  std::optional<unsigned> sum = array.empty() ? findSum(stores, depthOf(statement)) : std::nullopt;
  std::string first = stores.empty() ? "" : poly::print(stores.front().subscripts());
  auto isChosen = [&](const Access &store) {
    if (!array.empty())
      return isNamed(store.array, array);
    return sum ? movesAt(store, *sum) : poly::print(store.subscripts()) != first;
  };
  size_t named = llvm::count_if(stores, isChosen);
  if (named == 0 || named == stores.size())
    return refuse() << (named == 0 ? "it has none; name an array that it writes"
                                   : "it does nothing else; use distribute");
  if (!canBeSliced(statement) || statement->hasAttr(attr::mapped))
    return refuse() << "it is mapped, or has a check or a local array; divide the loop in the C";

  OpBuilder builder(statement);
  auto rest = cast<StatementOp>(builder.clone(*statement));
  auto moved = cast<StatementOp>(builder.clone(*statement));
  DenseMap<Operation *, size_t> places;
  for (StatementOp half : {rest, moved})
    for (auto [place, access] : llvm::enumerate(accessesIn(half)))
      places[access.op] = place;
  keepStores(rest, std::not_fn(isChosen));
  keepStores(moved, isChosen);
  auto meetings = findMeetings(rest, moved);
  auto restIsFirst = [&](std::pair<Operation *, Operation *> pair) {
    return places[pair.first] < places[pair.second] && standsAlone(pair.first) &&
           standsAlone(pair.second);
  };
  if (!meetings.empty() && (nest.getIllegalSinceAttr() || !llvm::all_of(meetings, restIsFirst))) {
    rest.erase();
    moved.erase();
    return refuse() << "the rest of it comes later, and uses what they write or writes what they "
                       "use; divide the "
                    << "loop in the C";
  }
  statement.erase();
  moved.setNumbers({number});
  if (!meetings.empty())
    adoptScheduleAsOrder(nest);

  builder.setInsertionPointAfter(loop);
  LoopOp own;
  for (auto all = loopsAround(moved); LoopOp around : llvm::drop_begin(all, depthOf(loop))) {
    LoopOp copy = builder.cloneWithoutRegions(around);
    builder.createBlock(&copy.getRegion());
    own = own ? own : copy;
  }
  moved->moveBefore(builder.getBlock(), builder.getBlock()->end());
  for (LoopOp side : {loop, own})
    llvm::for_each(loopsIn(side), pruneStages);
  orderByDependences({loop, own});
  return success();
}

} // namespace gpuopt::scheduling
