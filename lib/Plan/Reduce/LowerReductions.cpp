// Turns the updates that threads or blocks share into private collection, combining, and one
// update of the array, or into atomic updates.

#include "Bins.h"
#include "Collector.h"
#include "UpdateOrder.h"
#include "gpuopt/Analysis/Arrays.h"
#include "gpuopt/Analysis/UpdateChain.h"
#include "gpuopt/Plan/Steps.h"
#include "gpuopt/Support/Log.h"

#include <deque>

using namespace mlir;

namespace gpuopt {
namespace {

LogicalResult lower(const KernelShape &shape, Reduction &reduction, Delivery &delivery) {
  if (reduction.layout)
    return collectInRegisters(shape, reduction, delivery);
  if (!reduction.mayBeAtomic())
    return emitError(reduction.permit.getOrigin(), "the threads cannot collect their updates of '")
           << arrayName(reduction.updates.front().array)
           << "' in registers, since the elements are too many or depend on data; use "
           << "reduce(..., {combine=\"atomic\"})";
  logDecision(reduction.permit.getOrigin(), "each update of '{0}' is atomic",
              arrayName(reduction.updates.front().array));
  updateOneByOne(reduction.updates, delivery, /*isAtomic=*/true);
  return success();
}

KernelShape shapeOf(const Reduction &reduction) {
  return KernelShape(reduction.region->getParentOfType<KernelOp>());
}

/// A search has no atomic form, and no test at run time to fall back on.
LogicalResult checkSearch(const Reduction &reduction, const Search &search, bool isReordered) {
  auto refuse = [&] {
    return emitError(reduction.permit.getOrigin(), "the search for '")
           << arrayName(reduction.updates.front().array) << "' cannot be reordered in this way: ";
  };
  if (!reduction.layout || isReordered)
    return refuse() << "a thread must collect all that it takes out of order, for a few elements; "
                    << "move the loops over the elements outside, or keep the search in order";
  Operation *span = reduction.isDeferred() ? shapeOf(reduction).kernel : reduction.region;
  for (Value array : search.lateReads())
    if (mayWrite(span, array))
      return refuse() << "its winner reads '" << arrayName(array)
                      << "', which the same loop writes; distribute the loop first";
  return success();
}

/// Lets a thread collect the searches that it alone reorders. Returns whether there are any.
bool addLoneSearches(NestOp nest, const DenseSet<Operation *> &reordered,
                     SmallVectorImpl<Reduction> &reductions) {
  size_t known = reductions.size();
  for (const Access &store : accessesIn(nest)) {
    auto holdsStore = [&](const Reduction &reduction) {
      return llvm::any_of(reduction.updates, [&](const Access &one) { return one.op == store.op; });
    };
    if (isInSearch(store) && reordered.contains(store.op) && llvm::none_of(reductions, holdsStore))
      reductions.push_back(reductionOf(KernelShape(store.op->getParentOfType<KernelOp>()), store));
  }
  return reductions.size() > known;
}

} // namespace

LogicalResult lowerReductions(NestOp nest) {
  SmallVector<Reduction, 0> reductions;
  for (KernelOp kernel : kernelsIn(nest))
    reductions.append(findReductions(KernelShape(kernel)));
  DenseSet<Operation *> reordered = findReorderedUpdates(nest, reductions);
  if (addLoneSearches(nest, reordered, reductions))
    reordered = findReorderedUpdates(nest, reductions);

  // All of this reads the statements as the C has them.
  std::deque<Delivery> deliveries;
  for (const Reduction &reduction : reductions) {
    bool isReordered = false;
    for (const Access &update : reduction.updates)
      isReordered |= reordered.erase(update.op);
    Delivery &delivery = deliveries.emplace_back(reduction.updates, isReordered);
    if (Search *search = delivery.combiner.getSearch();
        search && failed(checkSearch(reduction, *search, isReordered)))
      return failure();
    if (delivery.combiner.isOrderSensitive() && !isReordered && !reduction.isAtomic())
      delivery.replay = Replay::prepare(shapeOf(reduction), reduction);
  }

  // What is left has been reordered within a thread.
  llvm::MapVector<std::pair<Value, Attribute>, SmallVector<Access>> unshared;
  for (const Access &update : accessesIn(nest))
    if (!update.writes && update.update && reordered.contains(storeOf(cast<LoadOp>(update.op))))
      unshared[{update.array, update.update}].push_back(update);
  for (ArrayRef<Access> updates : llvm::make_second_range(unshared))
    if (Delivery delivery(updates, /*isReordered=*/true); delivery.combiner.isOrderSensitive())
      updateOneByOne(updates, delivery, /*isAtomic=*/false);

  for (auto [reduction, delivery] : llvm::zip_equal(reductions, deliveries))
    if (failed(lower(shapeOf(reduction), reduction, delivery)))
      return failure();
  return privatizeBins(nest);
}

} // namespace gpuopt
