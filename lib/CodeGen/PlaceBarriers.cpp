#include "IndexSpace.h"
#include "KernelShape.h"
#include "Steps.h"

using namespace mlir;

namespace gpuopt {
namespace {

/// Two statements that touch the same memory from different threads of a block.
struct Hazard {
  Operation *first;
  Operation *second;
  /// The loop, or the kernel's body, that orders them.
  Operation *scope;
  /// Whether `second` runs in a later iteration of `scope`, and not later in the same one.
  bool isCarried;
};

SmallVector<Hazard> findHazards(const KernelShape &shape) {
  SmallVector<Access> accesses =
      llvm::filter_to_vector(accessesIn(shape.kernel), [](const Access &access) {
        return !isBufferIn(access.array, Memory::registers);
      });
  SmallVector<Hazard> hazards;
  for (const Dependence &conflict : findConflicts(accesses)) {
    if (conflict.source.isAtomic() && conflict.sink.isAtomic() &&
        conflict.pairs.is_subset(waivedPairs(conflict, /*byReduce=*/true)))
      continue;
    Operation *first = conflict.source.owner();
    Operation *second = conflict.sink.owner();
    isl::map pairs = shape.acrossThreads(
        conflict.pairs.subtract(waivedPairs(conflict, /*byReduce=*/false)), shape.depth());
    SmallVector<LoopOp> loops = loopsAround(first);
    Operation *scope = shape.body;
    for (unsigned level : llvm::seq(shape.depth(), sharedDepth(first, second))) {
      scope = loops[level];
      if (!risingAt(pairs, level).is_empty())
        hazards.push_back({first, second, scope, true});
      pairs = equalAt(pairs, level);
    }
    if (first != second && precedes(first, second) && !pairs.is_empty())
      hazards.push_back({first, second, scope, false});
  }
  return hazards;
}

bool hasBarrier(Block::iterator begin, Block::iterator end) {
  return std::any_of(begin, end, llvm::IsaPred<BarrierOp>);
}

/// Whether a barrier is sure to come between the two statements. One in a loop that holds neither
/// does not count, since that loop may be empty.
bool isCovered(const Hazard &hazard) {
  Operation *first = hazard.first;
  Operation *second = hazard.second;
  auto followsFirst = [&] { return hasBarrier(first->getIterator(), first->getBlock()->end()); };
  auto leadsSecond = [&] { return hasBarrier(second->getBlock()->begin(), second->getIterator()); };
  for (; first->getParentOp() != hazard.scope; first = first->getParentOp())
    if (followsFirst())
      return true;
  for (; second->getParentOp() != hazard.scope; second = second->getParentOp())
    if (leadsSecond())
      return true;
  return hazard.isCarried ? followsFirst() || leadsSecond()
                          : hasBarrier(first->getIterator(), second->getIterator());
}

/// Places barriers as late as possible, inner loops first, so that each serves most hazards.
void cover(Operation *scope, ArrayRef<Hazard> hazards) {
  auto isOpen = [&](bool isCarried, Operation *sink) {
    return llvm::any_of(hazards, [&](const Hazard &hazard) {
      return hazard.scope == scope && hazard.isCarried == isCarried &&
             sink->isAncestor(hazard.second) && !isCovered(hazard);
    });
  };
  for (Operation *child : childrenOf(scope)) {
    if (isa<LoopOp>(child))
      cover(child, hazards);
    if (isOpen(/*isCarried=*/false, child)) {
      OpBuilder builder(child);
      BarrierOp::create(builder, child->getLoc());
    }
  }
  if (isOpen(/*isCarried=*/true, scope)) {
    auto builder = OpBuilder::atBlockEnd(&scope->getRegion(0).front());
    BarrierOp::create(builder, scope->getLoc());
  }
}

} // namespace

LogicalResult placeBarriers(NestOp nest) {
  for (KernelOp kernel : kernelsIn(nest))
    if (KernelShape shape(kernel); shape.threadCount() > 1)
      cover(shape.body, findHazards(shape));
  return success();
}

} // namespace gpuopt
