// Software pipelining of the copies into shared memory. Each buffer becomes a ring, a prologue
// fills all its places but one, and each iteration starts the copy for a later one.

#include "Copies.h"
#include "gpuopt/Analysis/AccessAttributes.h"
#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Plan/BoundSites.h"
#include "gpuopt/Plan/Constraints.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Plan/Steps.h"
#include "gpuopt/Support/Log.h"

using namespace mlir;

namespace gpuopt {
namespace {

/// The loops that fill a shared buffer from global memory.
struct Fill {
  Operation *node;
  StatementOp statement;
  Value array;
  Value buffer;
};

std::optional<Fill> asFill(Operation *node) {
  SmallVector<StatementOp> statements = statementsIn(node);
  SmallVector<Access> accesses = accessesIn(node);
  if (statements.size() != 1 || !isBlockCopy(statements.front()) || accesses.size() != 2 ||
      depthOf(statements.front()) != depthOf(node) + 2 ||
      accesses[0].array.getDefiningOp<BufferOp>() || !isBufferIn(accesses[1].array, Memory::shared))
    return std::nullopt;
  return Fill{node, statements.front(), accesses[0].array, accesses[1].array};
}

/// Runs the fills of a loop `stages - 1` iterations ahead, into a ring of buffers.
class Pipeliner {
public:
  explicit Pipeliner(LoopOp loop)
      : shape(loop->getParentOfType<KernelOp>()), loop(loop), loc(loop.getLoc()),
        level(depthOf(loop)), stages(loop.getPipelineAttr().getInt()) {}

  LogicalResult run() {
    loop.removePipelineAttr();
    for (Operation *child : childrenOf(loop))
      if (std::optional<Fill> fill = asFill(child))
        fills.push_back(*fill);
    if (failed(check()))
      return failure();

    isl::set filled = isl::set::empty(poly::setSpace(level + 1));
    for (const Fill &fill : fills)
      filled = filled.unite(poly::prefix(domainOf(fill.statement), level + 1));
    filled =
        isl::manage(isl_set_remove_unknown_divs(shape.forAllThreads(filled).release())).coalesce();
    std::optional<isl::pw_aff> first = findMinimum(filled);
    if (!first)
      return refuse() << "where it starts depends on loaded values";

    logDecision(loc, "{0} copies run {1} iterations ahead of loop '{2}'", fills.size(), stages - 1,
                loop.getName());
    for (const Fill &fill : fills)
      makeRing(fill.buffer);
    addPrologue(*first, poly::prefix(filled, level));
    for (const Fill &fill : fills)
      runAhead(fill, *first);
    auto builder = OpBuilder::atBlockEnd(loop.getBody());
    addAwait(builder, withoutGaps(filled));
    addBarrier(builder);
    return success();
  }

private:
  InFlightDiagnostic refuse() {
    return emitError(loc) << "loop '" << loop.getName() << "' cannot be pipelined: ";
  }

  /// Whether every data-dependent trip count that a fill depends on has its value when the loop
  /// starts.
  bool isKnownBeforeLoop(const Fill &fill) const {
    return llvm::all_of(accessesIn(fill.statement), [&](const Access &access) {
      isl::set copied =
          access.subscripts().as_map().intersect_domain(domainOf(fill.statement)).wrap();
      isl::set known = withBoundsKnownAt(shape, loop, /*isUniform=*/true, copied);
      // isl can take seconds to find that a set with divisions lies in itself.
      return isl_set_plain_is_equal(known.get(), copied.get()) == isl_bool_true ||
             known.is_subset(copied);
    });
  }

  LogicalResult check() {
    if (stages < 2)
      return refuse() << "that takes at least 2 stages";
    if (fills.empty())
      return refuse() << "no shared copy is made directly inside it; call copy_to_shared on the "
                      << "next loop inward";
    for (const Fill &fill : fills)
      if (!isKnownBeforeLoop(fill))
        return refuse() << "what it copies of '" << arrayName(fill.array) << "' depends on a "
                        << "data-dependent trip count; pipeline a loop inside that one";
    for (const Access &access : accessesIn(loop))
      for (const Fill &fill : fills)
        if (access.writes && !fill.node->isAncestor(access.op) &&
            (access.array == fill.array || access.array == fill.buffer ||
             mayAlias(access.array, fill.array)))
          return refuse() << "it writes '" << arrayName(fill.array)
                          << "', so that cannot be copied ahead of time";
    return success();
  }

  /// Adds a first dimension, in which each iteration takes the next place.
  void makeRing(Value buffer) {
    assert(stages >= 2 && isBufferIn(buffer, Memory::shared));
    auto type = cast<MemRefType>(buffer.getType());
    SmallVector<int64_t> sizes = {stages};
    llvm::append_range(sizes, type.getShape());
    buffer.setType(MemRefType::get(sizes, type.getElementType()));
    for (Operation *user : llvm::to_vector(buffer.getUsers())) {
      Access access(user);
      isl::pw_multi_aff subscripts = access.subscripts();
      isl::pw_multi_aff place =
          isl::pw_aff(poly::dimension(subscripts.space().domain(), level).mod(stages));
      auto indirect = llvm::map_to_vector(access.indirectDims, [](int64_t dim) { return dim + 1; });
      access.redirect(buffer, place.flat_range_product(subscripts));
      if (!indirect.empty())
        setIndirectDims(user, indirect);
    }
  }

  /// Lets `statement` do at index `i` of the loop what it did at `i + offset`.
  void shift(StatementOp statement, const isl::pw_aff &offset, const isl::set &where) const {
    isl::set points = domainOf(statement);
    SmallVector<isl::pw_aff> old = leadingDims(points.space(), points.tuple_dim());
    old[level] = old[level].add(widen(offset, points.space()));
    isl::pw_multi_aff oldFromNew = poly::tuple(points.space(), old);
    reindex(statement, oldFromNew,
            points.preimage(oldFromNew).intersect(widen(where, points.tuple_dim())));
  }

  void addPrologue(const isl::pw_aff &first, const isl::set &runs) {
    OpBuilder builder(loop);
    LoopOp ahead = addLoop(builder, loc, loop.getName() + ".ahead", stages - 1);
    isl::set steps = confine(widen(runs, level + 1), level, stages - 1);
    for (const Fill &fill : fills)
      shift(statementsIn(builder.clone(*fill.node)).front(), first, steps);
    addAwait(builder, steps);
    builder.setInsertionPointAfter(ahead);
    addBarrier(builder);
  }

  void runAhead(const Fill &fill, const isl::pw_aff &first) const {
    isl::space space = poly::setSpace(level + 1);
    shift(fill.statement, poly::constant(poly::setSpace(level), stages - 1),
          widen(first, space).le_set(poly::dimension(space, level)));
  }

  /// Awaits count iterations, so none may be left out.
  isl::set withoutGaps(const isl::set &iterations) const {
    isl::map later = equalUpTo(iterations.space().map_from_set().universe_map(), level);
    later = later.subtract(fallingAt(later, level));
    return iterations.apply(later).intersect(iterations.apply(later.reverse()));
  }

  void addAwait(OpBuilder &builder, const isl::set &domain) const {
    OpBuilder::InsertionGuard guard(builder);
    addStatement(builder, loc, domain, "wait for the copies of the next iteration");
    AwaitOp::create(builder, loc, stages - 2,
                    llvm::map_to_vector(fills, [](const Fill &fill) { return fill.buffer; }));
  }

  void addBarrier(OpBuilder &builder) const {
    if (shape.threadCount() > 1)
      BarrierOp::create(builder, loc);
  }

  KernelShape shape;
  LoopOp loop;
  Location loc;
  unsigned level;
  int64_t stages;
  SmallVector<Fill> fills;
};

} // namespace

LogicalResult pipelineCopies(NestOp nest) {
  SmallVector<LoopOp> loops;
  nest.walk([&](LoopOp loop) {
    if (loop.getPipelineAttr())
      loops.push_back(loop);
  });
  for (LoopOp loop : loops) {
    if (!loop->getParentOfType<KernelOp>())
      return emitError(loop.getLoc(), "loop '")
             << loop.getName() << "' cannot be pipelined: it runs on the host; pipeline the loop "
             << "directly around a shared copy";
    if (failed(Pipeliner(loop).run()))
      return failure();
  }
  return success();
}

} // namespace gpuopt
