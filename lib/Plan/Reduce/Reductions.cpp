#include "Reductions.h"

#include "Search.h"
#include "gpuopt/Analysis/Permits.h"
#include "gpuopt/Plan/IndexSpace.h"

using namespace mlir;

namespace gpuopt {
namespace {

/// The most elements that a thread collects in registers.
constexpr int64_t maxShare = 256;
/// A share so many times larger than what a thread updates costs more than atomic updates do.
constexpr int64_t maxDilution = 16;

/// The statement's `reduce`; an atomic one if it has several.
PermitAttr permitOf(StatementOp statement) {
  PermitAttr found;
  for (PermitAttr permit : permitsOf(statement))
    if (permit.getCombining() == Combining::atomic ||
        (!found && permit.getCombining() == Combining::tree))
      found = permit;
  return found;
}

struct Conflict : Dependence {
  /// The pairs whose order no `reduce` has given up.
  isl::map ordered;
};

class Finder {
public:
  explicit Finder(const KernelShape &shape) : shape(shape) {
    for (Dependence &conflict : findConflicts(accessesIn(shape.kernel))) {
      conflict.pairs = equalUpTo(conflict.pairs, shape.hostDepth);
      conflict.pairs = unwaivedPairs(conflict, /*byReduce=*/false);
      conflicts.push_back({conflict, unwaivedPairs(conflict, /*byReduce=*/true)});
    }
  }

  SmallVector<Reduction, 0> run() {
    SmallVector<Reduction, 0> reductions;
    for (const Conflict &conflict : conflicts) {
      if (taken.contains(conflict.source.op) || isCompanion(conflict.source) ||
          !isReducedAmongThreads(conflict))
        continue;
      reductions.push_back(grow(conflict.source));
      for (const Access &update : reductions.back().updates)
        taken.insert(update.op);
    }
    return reductions;
  }

  /// Widens the region from the statement to the outermost loop that it pays to collect over.
  Reduction grow(const Access &seed) {
    Reduction best = describe(seed, seed.statement());
    for (Operation *node = best.region->getParentOp(); best.layout && node != shape.body;
         node = node->getParentOp()) {
      Reduction wider = describe(seed, node);
      if (!wider.layout)
        break;
      if (canDifferAt(sharedBy(wider), depthOf(node)))
        best = wider;
    }
    return best;
  }

private:
  bool isReducedAmongThreads(const Conflict &conflict) const {
    isl::map reduced = waivedPairs(conflict, /*byReduce=*/true);
    return llvm::any_of(llvm::seq(shape.hostDepth, shape.depth()),
                        [&](unsigned dim) { return canDifferAt(reduced, dim); });
  }

  Reduction describe(const Access &seed, Operation *region) {
    Reduction reduction{
        {}, permitOf(seed.statement()), {}, region, std::nullopt, false, isInSearch(seed)};
    for (const Access &access : accessesIn(region))
      if (access.array == seed.array && access.update == seed.update &&
          !taken.contains(access.op) && isInSameSearch(access, seed) && !isCompanion(access))
        reduction.updates.push_back(access);

    bool canCollect = llvm::none_of(reduction.updates, std::mem_fn(&Access::isIndirect));
    // The parts that a split has made of a search each have their own winner.
    if (reduction.isSearch)
      canCollect = llvm::all_of(reduction.updates,
                                [&](const Access &one) { return one.owner() == seed.owner(); });
    for (const Conflict &conflict : conflicts) {
      if (!isPartOf(conflict.source, reduction) || conflict.pairs.is_empty())
        continue;
      for (unsigned dim : llvm::seq(shape.hostDepth, shape.firstThread()))
        if (!llvm::is_contained(reduction.blockDims, dim) && canDifferAt(conflict.pairs, dim))
          reduction.blockDims.push_back(dim);
      reduction.isObserved |= !conflict.isBetweenUpdates();
      if (region->isAncestor(conflict.sink.op))
        canCollect &= mayBeDeferred(conflict, reduction);
    }
    llvm::sort(reduction.blockDims);
    if (!canCollect)
      return reduction;

    isl::map shared = sharedBy(reduction);
    auto spanned = llvm::filter_to_vector(shape.threadDims(),
                                          [&](unsigned dim) { return canDifferAt(shared, dim); });
    reduction.layout = findLayout(reduction.updates, {depthOf(region), spanned});
    if (reduction.layout && (reduction.layout->size() > maxShare || isDiluted(reduction)))
      reduction.layout.reset();
    return reduction;
  }

  /// Whether the threads mostly update different elements, as in a skewed nest, and need no share.
  static bool isDiluted(const Reduction &reduction) {
    int64_t size = reduction.layout->size();
    if (!reduction.mayBeAtomic() || size <= maxDilution)
      return false;
    std::optional<Layout> own = findLayout(reduction.updates, {depthOf(reduction.region), {}});
    return own && size > maxDilution * own->size();
  }

  static bool isPartOf(const Access &access, const Reduction &reduction) {
    return llvm::any_of(reduction.updates, [&](const Access &one) {
      return one.op == access.op ||
             (isInSearch(one) && isInSameSearch(one, access) && one.owner() == access.owner());
    });
  }

  /// The pairs that lie in one block and in one run of the region.
  isl::map withinRegion(const isl::map &pairs, const Reduction &reduction) const {
    isl::map near = equalUpTo(pairs, shape.firstThread());
    for (unsigned dim : llvm::seq(shape.depth(), depthOf(reduction.region)))
      near = equalAt(near, dim);
    return near;
  }

  /// Whether the conflict allows the updates to wait until the region ends.
  bool mayBeDeferred(const Conflict &conflict, const Reduction &reduction) const {
    if (!isPartOf(conflict.sink, reduction))
      return withinRegion(conflict.pairs, reduction).is_empty();
    return shape.acrossThreads(conflict.ordered, depthOf(reduction.region)).is_empty();
  }

  /// Relates the indices, down to the region's own, of updates that meet in one run of it.
  isl::map sharedBy(const Reduction &reduction) const {
    unsigned count = depthOf(reduction.region) + (isa<LoopOp>(reduction.region) ? 1 : 0);
    isl::map shared = isl::map::empty(poly::setSpace(count).map_from_set());
    auto leading = [&](const isl::space &space) {
      return poly::tuple(space, leadingDims(space, count)).as_map();
    };
    for (const Conflict &conflict : conflicts)
      if (isPartOf(conflict.source, reduction) && isPartOf(conflict.sink, reduction))
        shared = shared.unite(withinRegion(conflict.pairs, reduction)
                                  .apply_domain(leading(conflict.pairs.space().domain()))
                                  .apply_range(leading(conflict.pairs.space().range())));
    return shared;
  }

  const KernelShape &shape;
  std::vector<Conflict> conflicts;
  DenseSet<Operation *> taken;
};

} // namespace

SmallVector<Reduction, 0> findReductions(const KernelShape &shape) {
  if (llvm::none_of(statementsIn(shape.kernel), [](StatementOp s) { return !!permitOf(s); }))
    return {};
  return Finder(shape).run();
}

Reduction reductionOf(const KernelShape &shape, const Access &update) {
  return Finder(shape).grow(update);
}

} // namespace gpuopt
