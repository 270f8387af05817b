// Rematerialisation. A local array that is filled in one loop and used in a later one is computed
// again just before that, so that the two can be fused and the array need never be whole.

#include "gpuopt/Schedule/Recompute.h"
#include "Order.h"
#include "SliceStatement.h"
#include "Tree.h"
#include "gpuopt/Analysis/Dependences.h"
#include "gpuopt/Analysis/Legality.h"
#include "gpuopt/Analysis/NestEdits.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Schedule/Lookup.h"

using namespace mlir;

namespace gpuopt::scheduling {
namespace {

class Recomputation {
public:
  Recomputation(LoopOp loop, Value array, Location loc) : loop(loop), array(array), loc(loc) {
    for (Operation &node : llvm::make_range(loop->getBlock()->begin(), loop->getIterator()))
      if (mayWrite(&node, array))
        producers.push_back(&node);
    renewed.insert(array);
  }

  LogicalResult check() {
    if (!array.getDefiningOp<TemporaryOp>())
      return refuse() << "it is no local variable; privatize it first";
    if (producers.empty() || !isPrivate(array))
      return refuse() << "it must get all its values in the loops just before; name a loop "
                      << "beside those that fill it";
    // Each new temporary may keep more of the statements, which may read further ones.
    for (size_t known = 0; known != renewed.size();) {
      known = renewed.size();
      if (failed(slice()))
        return failure();
    }
    return success();
  }

  void apply(int64_t number) {
    auto nest = loop->getParentOfType<NestOp>();
    OpBuilder builder(loop);
    Operation *first = nullptr;
    for (OwningOpRef<Operation *> &copy : copies) {
      for (StatementOp statement : statementsIn(*copy))
        statement.setNumbers({number++});
      Operation *node = builder.insert(copy.release());
      first = first ? first : node;
      llvm::for_each(loopsIn(node), pruneStages);
    }
    builder.setInsertionPoint(nest);
    for (Value old : renewed)
      old.replaceUsesWithIf(builder.clone(*old.getDefiningOp())->getResult(0), [&](OpOperand &use) {
        return !nodeOf(use.getOwner())->isBeforeInBlock(first);
      });
    adoptScheduleAsOrder(nest);
  }

private:
  InFlightDiagnostic refuse() {
    return emitError(loc) << "'" << arrayName(array) << "' cannot be computed again before loop '"
                          << loop.getName() << "': ";
  }

  SmallVector<Access> accessesTo(Value temporary) const {
    return llvm::filter_to_vector(accessesIn(loop->getParentOfType<NestOp>()),
                                  [&](const Access &access) { return access.array == temporary; });
  }

  Operation *nodeOf(Operation *op) const { return loop->getBlock()->findAncestorOpInBlock(*op); }

  /// Whether no value of it outlives an iteration of the loops around `loop`.
  bool isPrivate(Value temporary) const {
    SmallVector<Access> accesses = accessesTo(temporary);
    return llvm::all_of(accesses, [&](const Access &access) { return nodeOf(access.op); }) &&
           llvm::all_of(findConflicts(accesses), [&](const Dependence &conflict) {
             isl::map pairs = pairsOfIndices(conflict);
             return pairs.is_subset(equalUpTo(pairs, depthOf(loop)));
           });
  }

  /// Whether only the producers use it, so that their copies need one of their own.
  bool isIntermediate(Value other) const {
    auto isInProducer = [&](const Access &access) {
      return llvm::is_contained(producers, nodeOf(access.op));
    };
    return other.getDefiningOp<TemporaryOp>() && llvm::all_of(accessesTo(other), isInProducer) &&
           isPrivate(other);
  }

  /// Copies the producers, without what the renewed temporaries do not need.
  LogicalResult slice() {
    copies.clear();
    for (Operation *node : producers) {
      Operation *copy = *copies.emplace_back(node->clone());
      SmallVector<StatementOp> unneeded;
      for (StatementOp statement : statementsIn(copy)) {
        if (llvm::none_of(renewed, [&](Value one) { return mayWrite(statement, one); }))
          unneeded.push_back(statement);
        else if (failed(sliceStatement(statement)))
          return failure();
      }
      for (StatementOp statement : unneeded)
        statement.erase();
      eraseEmptyLoops(copy);
    }
    return success();
  }

  LogicalResult sliceStatement(StatementOp statement) {
    auto isTied = [](const Access &access) {
      return access.op->hasAttr(attr::search) || access.op->hasAttr(attr::running);
    };
    auto refuseStatement = [&] {
      return refuse() << "statement " << statement.getNumbers().front() << " ";
    };
    if (statement->hasAttr(attr::mapped) || !canBeSliced(statement))
      return refuseStatement() << "is mapped, or has a check or a local array; recompute before "
                               << "cudaize, or repeat the loop in the C";
    keepStores(statement, [&](const Access &store) { return renewed.contains(store.array); });
    for (const Access &access : accessesIn(statement)) {
      if (isTied(access))
        return refuseStatement() << "is part of a search or a scan; repeat the loop in the C";
      if (renewed.contains(access.array) || !changesMeanwhile(access.array))
        continue;
      if (!isIntermediate(access.array))
        return refuseStatement() << "reads '" << arrayName(access.array) << "', which has changed "
                                 << "by then; keep the values, or read a copy";
      renewed.insert(access.array);
    }
    return success();
  }

  bool changesMeanwhile(Value other) {
    return std::any_of(producers.front()->getIterator(), loop->getIterator(),
                       [&](Operation &node) { return mayWrite(&node, other); });
  }

  LoopOp loop;
  Value array;
  Location loc;
  /// The nodes beside and before the loop that write the array, and their copies.
  SmallVector<Operation *> producers;
  SmallVector<OwningOpRef<Operation *>> copies;
  /// The temporaries that the copies write.
  llvm::SetVector<Value> renewed;
};

} // namespace

LogicalResult recompute(LoopOp loop, StringRef array, int64_t firstNumber, Location loc) {
  auto nest = loop->getParentOfType<NestOp>();
  if (findArrays(nest, array, loc).empty() || failed(checkNewNumber(nest, firstNumber, loc)) ||
      failed(checkLegality(nest)))
    return failure();
  llvm::SetVector<Value> read;
  for (const Access &access : accessesIn(loop))
    if (!access.writes && isNamed(access.array, array))
      read.insert(access.array);
  if (read.size() != 1)
    return emitError(loc) << "loop '" << loop.getName() << "' reads "
                          << (read.empty() ? "no array" : "several arrays") << " named '" << array
                          << "'; name one that it reads, or one field of a struct";
  Recomputation recomputation(loop, read.front(), loc);
  if (failed(recomputation.check()))
    return failure();
  recomputation.apply(firstNumber);
  return success();
}

} // namespace gpuopt::scheduling
