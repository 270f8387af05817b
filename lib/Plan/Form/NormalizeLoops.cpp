// Rewrites statements in terms of loop indices that start at 0 and step by 1, outer loops first. A
// loop whose iterations fit a constant range gets that as its extent. A mapped loop without one is
// distributed cyclically over a fixed number of threads or blocks.

#include "gpuopt/Chips/PlanTraits.h"
#include "gpuopt/Plan/Constraints.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Plan/Steps.h"
#include "gpuopt/Support/Log.h"

#include <isl/stride_info.h>
#include <map>

using namespace mlir;

namespace gpuopt {

/// How many threads, or blocks, share a mapped loop whose length the launch cannot follow.
constexpr int64_t cyclicThreads = 256;
constexpr int64_t cyclicBlocks = 2048;

/// The steps that follow compare the pieces of domains in pairs, and take minutes with many more.
constexpr unsigned maxPieces = 6;

/// The loops that start at a plain lower bound, and not at their first iteration.
using PlainLoops = DenseSet<Operation *>;

static void moveToIndexSpace(StatementOp statement) {
  // A tile of a tile repeats the outer tile's division, and so equals its control index.
  isl::map indices = indicesOf(statement).detect_equalities();
  isl::set points = indices.range();
  isl::pw_multi_aff iterators = indices.reverse().as_pw_multi_aff();
  reindex(statement, iterators.gist(points).coalesce(), points);
}

/// The loop's old index becomes `offset + stride * index`.
static void rebase(LoopOp loop, const isl::pw_aff &offset, int64_t stride = 1) {
  if (stride == 1 && poly::constantValue(offset) == 0)
    return;
  unsigned level = depthOf(loop);
  for (StatementOp statement : statementsIn(loop)) {
    isl::set points = domainOf(statement);
    SmallVector<isl::pw_aff> old = leadingDims(points.space(), points.tuple_dim());
    old[level] = old[level].scale(stride).add(widen(offset, points.space()));
    isl::pw_multi_aff oldFromNew = poly::tuple(points.space(), old);
    reindex(statement, oldFromNew, points.preimage(oldFromNew));
  }
}

/// Stating the extent in the domains lets isl drop the constraints that merely imply it.
static void setExtent(LoopOp loop, int64_t extent) {
  loop.setExtent(extent);
  logDecision(loop.getLoc(), "loop '{0}' has the extent {1}", loop.getName(), extent);
  for (StatementOp statement : statementsIn(loop))
    statement.setDomain(printSimplified(confine(domainOf(statement), depthOf(loop), extent)));
}

static isl::set possibleIterations(LoopOp loop) {
  return withoutBounds(loop->getParentOfType<NestOp>(), iterationsOf(loop)).coalesce();
}

static void removeStep(LoopOp loop) {
  isl::set iterations = possibleIterations(loop);
  if (!iterations.involves_locals() || iterations.is_empty())
    return;
  isl_stride_info *info =
      isl_set_get_stride_info(iterations.get(), static_cast<int>(iterations.tuple_dim()) - 1);
  isl::aff offset = isl::manage(isl_stride_info_get_offset(info));
  int64_t stride = poly::toInteger(isl::manage(isl_stride_info_get_stride(info))).value_or(1);
  isl_stride_info_free(info);
  if (stride > 1)
    rebase(loop, withoutLastDim(offset.floor()), stride);
}

/// The outermost of the thread loops that are perfectly nested around `loop`, itself included, at
/// which a copy starts.
static LoopOp findStagedThreadLoop(LoopOp loop) {
  LoopOp staged;
  while (loop && loop.getMapping() && loop.getMappingAttr().isThread()) {
    if (loop.getStagesAttr() && !loop.getStagesAttr().empty())
      staged = loop;
    loop =
        llvm::hasSingleElement(*loop->getBlock()) ? dyn_cast<LoopOp>(loop->getParentOp()) : nullptr;
  }
  return staged;
}

/// Makes `loop` take `count` values in turn, with a new sequential loop for the rounds. That goes
/// inside it, or else around the copies that start there, which then hold one round each.
static void distributeCyclically(LoopOp loop, int64_t count) {
  assert(loop.getMapping() && count > 0);
  logDecision(loop.getLoc(), "loop '{0}' is distributed cyclically over {1}", loop.getName(),
              count);
  LoopOp staged = findStagedThreadLoop(loop);
  unsigned level = depthOf(loop);
  unsigned roundLevel = staged ? depthOf(staged) : level + 1;
  unsigned newLevel = staged ? level + 1 : level;
  for (StatementOp statement : statementsIn(loop)) {
    isl::set points = domainOf(statement);
    isl::space space = poly::setSpace(points.tuple_dim() + 1);
    SmallVector<isl::pw_aff> old = leadingDims(space, poly::rank(space));
    old[newLevel] = old[newLevel].add(old[roundLevel].scale(count));
    old.erase(&old[roundLevel]);
    isl::pw_multi_aff oldFromNew = poly::tuple(space, old);
    reindex(statement, oldFromNew, confine(points.preimage(oldFromNew), newLevel, count));
  }
  SmallVector<Operation *> inside = staged ? SmallVector<Operation *>{staged} : childrenOf(loop);
  OpBuilder builder(inside.front());
  LoopOp rounds = addLoop(builder, loop.getLoc(), loop.getName() + ".round", std::nullopt);
  for (Operation *node : inside)
    node->moveBefore(rounds.getBody(), rounds.getBody()->end());
  loop.setExtent(count);
}

/// A thread loop's part of the block, which it shares with the other thread loops of its nest.
static int64_t threadsFor(LoopOp loop) {
  auto speed = [](LoopOp one) {
    return std::pair(-static_cast<int>(one.getMappingAttr().getDim()),
                     one.getMappingAttr().getPosition());
  };
  int64_t least = cyclicThreads, lanes = traitsAround(loop).warpSize;
  for (StatementOp statement : statementsIn(loop)) {
    int64_t left = cyclicThreads;
    bool leavesRoom = false;
    for (LoopOp other : loopsAround(statement)) {
      if (other == loop || !other.getMapping() || !other.getMappingAttr().isThread())
        continue;
      if (std::optional<Box> box = findBox(possibleIterations(other)))
        left /= box->size;
      else if (speed(other) > speed(loop))
        left /= lanes;
      else
        leavesRoom = true;
    }
    least = std::min(least, leavesRoom ? std::min(left, lanes) : left);
  }
  return std::max<int64_t>(least, 1);
}

/// Rebases a mapped loop whose length is no constant.
static LogicalResult normalizeRunTimeLoop(LoopOp loop, bool isPlain) {
  MappingAttr mapping = loop.getMappingAttr();
  isl::set iterations = possibleIterations(loop);
  std::optional<isl::pw_aff> first =
      isPlain ? findPlainLowerBound(iterations) : findMinimum(iterations);
  if (!first)
    return emitError(mapping.getOrigin(), "loop '")
           << loop.getName() << "' cannot be mapped: where it starts depends on loaded values; "
           << "map it before reversing it";
  rebase(loop, *first);
  if (mapping.isThread())
    distributeCyclically(loop, threadsFor(loop));
  else if (!hasEnd(iterations, /*isUpper=*/true))
    distributeCyclically(loop, cyclicBlocks);
  return success();
}

/// Normalizes loops of one depth. Several are siblings on one hardware index: they keep a common
/// origin if that costs nothing, so that equal counters stay in the same thread.
static LogicalResult normalizeTogether(ArrayRef<LoopOp> loops, bool isPlain) {
  SmallVector<std::optional<Box>> boxes;
  int64_t widest = 0;
  isl::set all;
  for (LoopOp loop : loops) {
    removeStep(loop);
    isl::set iterations = possibleIterations(loop);
    all = all.is_null() ? iterations : all.unite(iterations);
    boxes.push_back(findBox(iterations));
    widest = std::max(widest, boxes.back() ? boxes.back()->size : 0);
  }
  if (loops.size() > 1)
    if (std::optional<Box> common = findBox(all.coalesce()); common && common->size <= widest)
      llvm::fill(boxes, common);

  for (auto [loop, box] : llvm::zip_equal(SmallVector<LoopOp>(loops), boxes)) {
    if (box) {
      rebase(loop, box->offset);
      setExtent(loop, box->size);
    } else if (loop.getMapping() && failed(normalizeRunTimeLoop(loop, isPlain))) {
      return failure();
    }
  }
  return success();
}

static void removeDeadCode(Operation *root) {
  for (StatementOp statement : statementsIn(root))
    if (statement.getBody()->empty() || domainOf(statement).is_empty())
      statement.erase();
  root->walk([&](LoopOp loop) {
    if (loop != root && loop.getBody()->empty())
      loop.erase();
  });
}

/// Normalizes the loops among `level`, and replaces it by their children.
static LogicalResult normalizeLevel(SmallVector<Operation *> &level, const PlainLoops &plain) {
  llvm::MapVector<std::tuple<const void *, int, int64_t, unsigned>, SmallVector<LoopOp>> groups;
  for (Operation *node : level) {
    auto loop = dyn_cast<LoopOp>(node);
    if (MappingAttr mapping = loop ? loop.getMappingAttr() : nullptr)
      groups[{mapping.getKernel().data(), static_cast<int>(mapping.getDim()), mapping.getPosition(),
              depthOf(loop)}]
          .push_back(loop);
    else if (loop)
      groups[{node, 0, 0, 0}].push_back(loop);
  }
  level.clear();
  for (auto &[key, loops] : groups) {
    bool isPlain = llvm::any_of(loops, [&](LoopOp loop) { return plain.contains(loop); });
    if (failed(normalizeTogether(loops, isPlain)))
      return failure();
    for (LoopOp loop : loops)
      llvm::append_range(level, childrenOf(loop));
  }
  return success();
}

/// Reindexing gives permits the cases of the domain, which every later comparison would pay for.
static void simplifyPermits(StatementOp statement) {
  editPermits(statement, [&](const isl::pw_multi_aff &loops) {
    isl::set points = domainOf(statement);
    SmallVector<isl::pw_aff> indices = poly::results(loops);
    for (isl::pw_aff &index : indices)
      index = poly::simplified(index, points);
    return poly::tuple(points.space(), indices);
  });
}

static SmallVector<unsigned> countPieces(Operation *root) {
  return llvm::map_to_vector(statementsIn(root),
                             [](StatementOp s) -> unsigned { return domainOf(s).n_basic_set(); });
}

/// Whether a start has given the counters several cases with remainders.
static bool hasDividedCounters(StatementOp statement) {
  int cases = 0;
  if (std::optional<isl::pw_multi_aff> counters = iteratorsOf(statement))
    counters->foreach_piece(
        [&](const isl::set &, const isl::multi_aff &piece) { cases += piece.involves_locals(); });
  return cases > 1;
}

/// Exact starts leave no block idle, but their cases multiply from loop to loop. When that splits
/// a statement's domain into many pieces, this begins again with plain starts for the loops around
/// it.
static LogicalResult normalizeNest(NestOp nest) {
  OwningOpRef<NestOp> untouched = nest.clone();
  SmallVector<unsigned> before = countPieces(nest);
  DenseSet<size_t> fragmented;
  PlainLoops plain;
  for (SmallVector<Operation *> level = childrenOf(nest); !level.empty();) {
    if (failed(normalizeLevel(level, plain)))
      return failure();
    size_t known = fragmented.size();
    for (auto [at, pieces, statement] : llvm::enumerate(countPieces(nest), statementsIn(nest)))
      if (pieces > std::max(maxPieces, before[at]) ||
          (pieces > before[at] && hasDividedCounters(statement)))
        fragmented.insert(at);
    if (fragmented.size() == known)
      continue;
    logDecision(nest.getLoc(), "begins again, with plain lower bounds around {0} statements",
                fragmented.size());
    OwningOpRef<NestOp> fresh = untouched->clone();
    nest->getRegion(0).takeBody(fresh.get()->getRegion(0));
    level = childrenOf(nest);
    plain.clear();
    for (auto [at, statement] : llvm::enumerate(statementsIn(nest)))
      if (fragmented.contains(at))
        plain.insert_range(loopsAround(statement));
  }
  return success();
}

LogicalResult normalizeLoops(Operation *root) {
  removeDeadCode(root);
  for (StatementOp statement : statementsIn(root))
    moveToIndexSpace(statement);

  if (auto nest = dyn_cast<NestOp>(root)) {
    if (failed(normalizeNest(nest)))
      return failure();
  } else {
    for (SmallVector<Operation *> level = {root}; !level.empty();)
      if (failed(normalizeLevel(level, {})))
        return failure();
  }
  llvm::for_each(statementsIn(root), simplifyPermits);
  return success();
}

} // namespace gpuopt
