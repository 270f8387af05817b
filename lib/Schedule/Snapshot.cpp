// Removes the anti-dependences of a loop that works in place, by letting it read a copy.

#include "CopyNest.h"
#include "Order.h"
#include "Tree.h"
#include "gpuopt/Analysis/Legality.h"
#include "gpuopt/Analysis/LocalDependences.h"
#include "gpuopt/Analysis/NestEdits.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Schedule/Elimination.h"
#include "gpuopt/Schedule/Lookup.h"

using namespace mlir;

namespace gpuopt::scheduling {

/// The reads that see only values from before `loop`, and that other iterations then overwrite.
static SmallVector<Access> findOldReads(LoopOp loop, Value array) {
  auto keyOf = [](const Access &read) {
    return std::pair(read.owner(), Attribute(read.op->getAttrDictionary()));
  };
  DenseSet<std::pair<Operation *, Attribute>> overwritten, fed;
  for (const Dependence &dependence : findDependencesAmong(statementsIn(loop))) {
    if (dependence.source.writes == dependence.sink.writes ||
        !liesWithin(dependence, depthOf(loop)))
      continue;
    const Access &read = dependence.source.writes ? dependence.sink : dependence.source;
    if (read.array == array)
      (dependence.source.writes ? fed : overwritten).insert(keyOf(read));
  }
  // Dependences leave out what one iteration does within itself.
  auto followsOwnStore = [](const Access &read) {
    SmallVector<Access> own = accessesIn(read.owner());
    bool isInLoop = !isa<StatementOp>(read.op->getParentOp());
    return llvm::any_of(own, [&](const Access &store) {
      return store.writes && mayOverlap(store.array, read.array) &&
             (isInLoop ||
              !read.op->isBeforeInBlock(read.op->getBlock()->findAncestorOpInBlock(*store.op)));
    });
  };
  return llvm::filter_to_vector(accessesIn(loop), [&](const Access &read) {
    return !read.writes && read.array == array && !read.update && !read.isUncertain() &&
           overwritten.contains(keyOf(read)) && !fed.contains(keyOf(read)) &&
           !followsOwnStore(read);
  });
}

static void takeSnapshot(LoopOp loop, Value array, MutableArrayRef<Access> reads, int64_t number,
                         Location loc) {
  auto nest = loop->getParentOfType<NestOp>();
  unsigned depth = depthOf(loop);
  unsigned rank = depth + cast<MemRefType>(array.getType()).getRank();
  std::string name = poly::freshName(("old_" + arrayName(array)).str(),
                                     [&](StringRef one) { return touches(nest, one); });
  Value copy = addTemporary(nest, loc, name, rank, elementTypeOf(array));
  isl::set cells = isl::set::empty(poly::setSpace(rank));
  for (Access &read : reads) {
    isl::pw_multi_aff cell = cellOf(read, depth);
    cells = cells.unite(read.elements().domain().apply(cell.as_map()));
    read.redirect(copy, cell);
  }
  addCopyNest(OpBuilder(loop), loc, {array, copy, name, cells.coalesce(), /*isInwards=*/true},
              number);
}

LogicalResult snapshot(LoopOp loop, StringRef array, int64_t number, Location loc) {
  auto nest = loop->getParentOfType<NestOp>();
  SmallVector<Value> arrays = findArrays(nest, array, loc);
  if (arrays.empty() || failed(checkNewNumber(nest, number, loc)) || failed(checkLegality(nest)))
    return failure();
  bool isTaken = false;
  for (Value field : arrays) {
    SmallVector<Access> reads = findOldReads(loop, field);
    if (reads.empty())
      continue;
    takeSnapshot(loop, field, reads, number++, loc);
    isTaken = true;
  }
  if (!isTaken)
    return emitError(loc) << "no read of '" << array << "' in loop '" << loop.getName()
                          << "' is certain to run, and to see only values that the loop overwrites "
                          << "later; name the loop that works in place";
  adoptScheduleAsOrder(nest);
  return success();
}

} // namespace gpuopt::scheduling
