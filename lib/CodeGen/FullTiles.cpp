#include "FullTiles.h"

#include "Constraints.h"
#include "IndexSpace.h"

using namespace mlir;

namespace gpuopt {

/// LLVM unrolls a short innermost loop of constant length by itself.
constexpr int64_t shortLoop = 64;

static bool movesWith(const Access &access, LoopOp loop) {
  isl::pw_multi_aff subscripts = access.subscripts();
  return involvesDim(subscripts.gist(subscripts.domain()), depthOf(loop));
}

/// Whether the thread chooses the element, so that no unrolling keeps `buffer` out of local memory.
static bool isIndexedByThread(Value buffer) {
  return llvm::any_of(buffer.getUsers(), [](Operation *user) {
    return isa<LoadOp, StoreOp>(user) && llvm::any_of(loopsAround(user), [&](LoopOp loop) {
             return loop.getMapping() && movesWith(Access(user), loop);
           });
  });
}

bool indexesRegisters(LoopOp loop) {
  bool isLong = extentOf(loop) > shortLoop / 2;
  return extentOf(loop).value_or(INT64_MAX) <= maxRegisters &&
         llvm::any_of(accessesIn(loop), [&](const Access &access) {
           return isBufferIn(access.array, Memory::registers) &&
                  cast<MemRefType>(access.array.getType()).getNumElements() <= maxRegisters &&
                  movesWith(access, loop) && !(isLong && isIndexedByThread(access.array));
         });
}

bool isStream(LoopOp loop) {
  return loop.getUnroll().value_or(0) > 1 && extentOf(loop).value_or(INT64_MAX) > shortLoop &&
         llvm::any_of(accessesIn(loop), [&](const Access &access) {
           return !access.array.getDefiningOp<BufferOp>() && movesWith(access, loop);
         });
}

bool isSmall(LoopOp loop) {
  std::optional<int64_t> extent = extentOf(loop);
  if (!extent || loop.getMapping())
    return false;
  if (loop.getVectorize() || loop.getUnroll() == 0U || *extent == 1 || indexesRegisters(loop))
    return true;
  bool holdsOnlySmall = llvm::all_of(loop.getOps<LoopOp>(), isSmall);
  return holdsOnlySmall && !isCollective(loop) &&
         (*extent <= shortLoop || (loop.getUnroll() && !isStream(loop)));
}

namespace {

/// Gathers the condition one constraint at a time.
class Gatherer {
public:
  Gatherer(const KernelShape &shape, const Scope &scope, bool isUniform, Versioning versioning,
           Domains &domains)
      : shape(shape), scope(scope), isUniform(isUniform), versioning(versioning), domains(domains),
        assumed(scope.known) {}

  /// `counters` are the indices whose every value must be present, and `box` those values.
  void visit(Operation *node, SmallVector<std::string> counters, isl::set box) {
    auto loop = dyn_cast<LoopOp>(node);
    if (!loop)
      return;
    if (isSmall(loop)) {
      counters.push_back(indexName(depthOf(loop)));
      box = box.intersect(indexBelow(counters.back(), extentOf(loop).value_or(1)));
      if (llvm::any_of(childrenOf(loop), llvm::IsaPred<StatementOp>))
        require(loop, counters, box);
    }
    for (Operation *child : childrenOf(loop))
      visit(child, counters, box);
  }

  std::optional<isl::set> result() const {
    return helpsLoop ? std::optional(assumed.gist(scope.known)) : std::nullopt;
  }

private:
  /// Whether the constraint involves only indices of threads and of `counters`, like the one that
  /// leaves some threads out of a copy's last turn.
  bool isAboutShape(const isl::set &constraint, ArrayRef<std::string> counters) const {
    auto threads = llvm::map_to_vector(shape.threadDims(), indexName);
    return llvm::all_of(poly::parameterNames(constraint.space()), [&](const std::string &name) {
      return llvm::is_contained(counters, name) || llvm::is_contained(threads, name) ||
             !involvesParameter(constraint, name);
    });
  }

  /// Lanes that a data-dependent trip count sends to different versions would run one after
  /// another, which only vector accesses repay.
  bool isWorthVersion(const isl::set &constraint, LoopOp loop) const {
    return !scope.isLoaded(constraint) ||
           (versioning == Versioning::allowed &&
            (isUniform || loop.getVectorize() || !scope.isVarying(constraint)));
  }

  void require(LoopOp loop, ArrayRef<std::string> counters, isl::set box) {
    SmallVector<isl::set> constraints;
    isl::set present = domains.shadow({loop}, scope, isUniform, counters);
    if (present.is_empty())
      return;
    for (const isl::aff &constraint : constraintsOf(hullOf(present))) {
      isl::set where = holds(constraint);
      if (isAboutShape(where, counters))
        box = box.intersect(where);
      else if (isWorthVersion(where, loop))
        constraints.push_back(where);
    }
    for (const isl::set &where : constraints) {
      auto involves = [&](const std::string &name) { return involvesParameter(where, name); };
      if (llvm::any_of(counters, involves) && !box.intersect(scope.known).is_subset(where) &&
          assume(where, counters, box))
        helpsLoop |=
            llvm::any_of(counters.drop_front(isUniform ? shape.threads.size() : 0), involves);
    }
  }

  /// Strengthens the condition until `where` holds in all of `box`, if a convex one can.
  bool assume(const isl::set &where, ArrayRef<std::string> counters, const isl::set &box) {
    if (box.intersect(assumed).is_subset(where))
      return true;
    isl::set clipped = box.subtract(where);
    for (const std::string &name : counters)
      clipped = clipped.project_out_param(name);
    clipped = isl::manage(isl_set_remove_unknown_divs(clipped.release()));
    // A tile of two is clipped at one point, which has impossible ones on its other side.
    isl::set full = clipped.gist(assumed).complement().gist(assumed).coalesce();
    if (isl_set_n_basic_set(full.get()) != 1 || full.is_disjoint(assumed))
      return false;
    assumed = assumed.intersect(full);
    return true;
  }

  const KernelShape &shape;
  const Scope &scope;
  bool isUniform;
  Versioning versioning;
  Domains &domains;
  isl::set assumed;
  bool helpsLoop = false;
};

} // namespace

std::optional<isl::set> findFullCondition(const KernelShape &shape, ArrayRef<Operation *> nodes,
                                          const Scope &scope, bool isUniform, Versioning versioning,
                                          Domains &domains) {
  // Data may clip most tiles, and those should not pay for the edges of the grid too.
  if (versioning == Versioning::allowed && !scope.bounds.empty())
    if (auto full = findFullCondition(shape, nodes, scope, isUniform, Versioning::affine, domains))
      return full;
  SmallVector<std::string> counters;
  isl::set box = scope.known.space().universe_set();
  if (isUniform) {
    for (unsigned dim : shape.threadDims()) {
      counters.push_back(indexName(dim));
      box = box.intersect(indexBelow(counters.back(), shape.threadExtent(dim)));
    }
  }
  Gatherer gatherer(shape, scope, isUniform, versioning, domains);
  for (Operation *node : nodes)
    gatherer.visit(node, counters, box);
  return gatherer.result();
}

} // namespace gpuopt
