// Generates the loops of a planned nest, from the outside in. A loop's bounds may be too wide, and
// each statement is predicated on what they leave open. Full tiles get a version without guards,
// and code that runs rarely stays small.

#include "Bodies.h"
#include "EmitSteps.h"
#include "FullTiles.h"
#include "Heat.h"
#include "LaunchEmission.h"
#include "LoopBounds.h"
#include "Matrix/Products.h"
#include "Skeleton/Skeletons.h"
#include "SparseLoops.h"
#include "Spill.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Plan/Constraints.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Plan/Steps.h"
#include "gpuopt/Plan/TileProduct.h"
#include "gpuopt/Skeleton/Mark.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt {
namespace {

/// Emits loops whose bounds may be too wide, and guards each statement with what they leave open.
/// Whatever holds a barrier gets bounds and guards that are the same for all threads of a block.
class Generator {
public:
  explicit Generator(NestOp nest) : nest(nest), builder(nest) {}

  LogicalResult run() {
    Scope scope{contextOf(nest), {}, {}, {}};
    for (auto [name, value] :
         llvm::zip_equal(nest.getNames().getAsValueRange<StringAttr>(), nest.getParameters()))
      scope.values[name] = value;
    emitEach(childrenOf(nest), scope, Heat::cold);
    return status;
  }

private:
  using Continuation = function_ref<void(const Scope &)>;

  bool needsUniformity(ArrayRef<Operation *> nodes) const {
    return shape && llvm::any_of(nodes, isCollective);
  }

  void emitIf(Location loc, const isl::set &condition, const Scope &scope, Continuation then,
              Continuation otherwise = nullptr) {
    if (scope.known.is_subset(condition))
      return then(scope);
    if (scope.known.is_disjoint(condition))
      return otherwise ? otherwise(scope) : void();
    auto branch = scf::IfOp::create(builder, loc, scope.emitter(builder, loc).emit(condition),
                                    /*withElseRegion=*/!!otherwise);
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(branch.thenBlock());
    // Facts that are not convex would cost more time than they save code.
    then(isl_set_n_basic_set(condition.get()) == 1 ? scope.assuming(condition) : scope);
    if (!otherwise)
      return;
    builder.setInsertionPointToStart(branch.elseBlock());
    otherwise(scope);
  }

  /// Hoists what the guards of all statements in `nodes` have in common.
  void emitGuarded(ArrayRef<Operation *> nodes, const Scope &scope, Continuation then) {
    isl::set shadow = domains.shadow(nodes, scope, needsUniformity(nodes));
    if (!shadow.is_empty())
      emitIf(nodes.front()->getLoc(), hullOf(shadow), scope, then);
  }

  /// Emits `nodes` twice if that gives whole tiles a version without guards.
  void emitVersions(ArrayRef<Operation *> nodes, const Scope &outer, Heat heat) {
    emitGuarded(nodes, outer, [&](const Scope &scope) {
      std::optional<isl::set> full;
      // A product deals with partial tiles by itself.
      if (shape && heat != Heat::cold && !guardsAllTiles && llvm::none_of(nodes, holdsProduct))
        full = findFullCondition(*shape, nodes, scope, needsUniformity(nodes),
                                 heat == Heat::hot ? Versioning::allowed : Versioning::affine,
                                 domains);
      if (!full)
        return emitEach(nodes, scope, heat);
      logDecision(nodes.front()->getLoc(), "full tiles get a version of their own");
      emitIf(
          nodes.front()->getLoc(), *full, scope,
          [&](const Scope &whole) { emitEach(nodes, whole, heat); },
          [&](const Scope &edge) { emitEach(nodes, edge, heatBeyond(*full, scope)); });
    });
  }

  void emitEach(ArrayRef<Operation *> nodes, const Scope &scope, Heat heat) {
    bool isUniform = needsUniformity(nodes);
    for (Operation *node : nodes) {
      if (isa<BarrierOp>(node))
        gpu::BarrierOp::create(builder, node->getLoc());
      else if (auto statement = dyn_cast<StatementOp>(node))
        emitStatement(statement, scope);
      else if (auto kernel = dyn_cast<KernelOp>(node))
        emitGuarded(node, scope, [&](const Scope &inner) { emitKernel(kernel, inner); });
      else if (isUniform && !isCollective(node))
        // Between barriers each thread can ask whether its own part of the tile is whole.
        emitVersions(node, scope, std::min(heat, Heat::warm));
      else
        emitGuarded(node, scope,
                    [&](const Scope &inner) { emitLoop(cast<LoopOp>(node), inner, heat); });
    }
  }

  void emitKernel(KernelOp kernel, const Scope &host) {
    OpBuilder::InsertionGuard guard(builder);
    assert(!shape && "kernels do not nest");
    if (LoopOp marked = skeleton::markedAround(childrenOf(kernel).front())) {
      if (failed(skeleton::emitSkeleton(builder, kernel, marked, host)))
        status = failure();
      return;
    }
    KernelShape entered(kernel);
    FailureOr<Scope> scope = emitLaunch(builder, entered, host, domains, buffers);
    if (failed(scope)) {
      status = failure();
      return;
    }
    Block *entry = builder.getBlock();
    shape = &entered;
    leases.clear();
    auto guarded =
        kernel->getParentOfType<func::FuncOp>()->getAttrOfType<ArrayAttr>(attr::guardedKernels);
    guardsAllTiles = guarded && llvm::is_contained(guarded, kernel.getNameAttr());
    emitVersions(childrenOf(entered.body), withBounds(entered.body, *scope), Heat::hot);
    shape = nullptr;
    // In a loop, an alloca would grow the stack. Renewals move once they prove to need memory.
    entry->walk([&](memref::AllocaOp alloca) {
      if (alloca->getNumOperands() == 0 && alloca->getBlock() != entry &&
          !renewals.contains(alloca))
        alloca->moveBefore(entry, entry->begin());
    });
  }

  Scope withBounds(Operation *node, Scope scope) {
    if (!shape)
      return scope;
    for (BoundSite &site : findBoundSites(*shape, node, scope.bounds)) {
      site.values = emitBound(builder, site, scope, buffers);
      scope.values[site.bound.getName()] = site.values.front();
      if (!site.isUniform)
        scope.varying.insert(site.bound.getName());
      scope.bounds.push_back(site);
    }
    return scope;
  }

  void emitStatement(StatementOp statement, const Scope &outer) {
    Scope scope = withBounds(statement, outer);
    emitIf(statement.getLoc(), domains.of(statement), scope,
           [&](const Scope &inner) { emitInstance(builder, statement, inner, buffers); });
  }

  void emitLoop(LoopOp loop, const Scope &scope, Heat heat) {
    if (loop->hasAttr(attr::product)) {
      if (failed(matrix::emitProduct(builder, loop, *shape, scope, domains, buffers, leases)))
        status = failure();
      return;
    }
    std::optional<int64_t> extent = extentOf(loop);
    if (loop.getVectorize() && !extent) {
      // `vectorize` has tested the length, so the fault is the recipe's and not the C's.
      auto kernel = loop->getParentOfType<KernelOp>();
      status = emitError(kernel ? kernel.getLoc() : loop.getLoc(), "loop '")
               << loop.getName() << "' cannot be vectorized: since a later command its length is "
               << "no constant; keep it inside the loop over its tiles";
      return;
    }
    if (heat == Heat::cold && hasManyAccumulators(loop))
      return emitRolled(loop, scope);
    if (extent && (loop.getVectorize() || indexesRegisters(loop)))
      return emitFor(loop, LoopRange::ofExtent(*extent), scope, heat);

    std::string name = indexName(depthOf(loop));
    isl::set iterations = domains.shadow({loop}, scope, needsUniformity({loop}), name);
    // Guarded copies can have their loads in flight together.
    if (extent && heat != Heat::cold && loop.getUnroll() == 0U &&
        (scope.isLoaded(iterations.gist(scope.known)) || isClippedBySize(loop, iterations, scope)))
      return emitFor(loop, LoopRange::ofExtent(*extent), scope, heat, /*isRagged=*/true);
    if (extent)
      iterations = iterations.intersect(indexBelow(name, *extent));
    std::optional<isl::aff> whole;
    if (shape && heat == Heat::hot && !isSmall(loop) && !guardsAllTiles && !holdsProduct(loop))
      whole = findWholeIterations(loop, iterations, scope);
    if (whole)
      logDecision(loop.getLoc(), "the partial tiles of loop '{0}' are split off", loop.getName());
    emitIterations(loop, iterations, whole, scope, heat);
    if (whole)
      emitIterations(loop, iterations, whole->neg().add_constant(-1), scope,
                     heatBeyond(holds(*whole), scope));
  }

  void emitRolled(LoopOp loop, const Scope &scope) {
    emitFor(loop, LoopRange::ofExtent(extentOf(loop).value_or(1)), scope, Heat::cold);
    Operation *emitted = &*std::prev(builder.getInsertionPoint());
    rollOuterLoops(emitted);
    spillRegisters(emitted);
  }

  /// A constraint for the iterations whose tiles are whole, if they all come before the others.
  std::optional<isl::aff> findWholeIterations(LoopOp loop, const isl::set &iterations,
                                              const Scope &scope) {
    std::string name = indexName(depthOf(loop));
    Scope inside = scope.assuming(hullOf(iterations));
    inside.values[name] = nullptr;
    std::optional<isl::set> full = findFullCondition(
        *shape, childrenOf(loop), inside, needsUniformity({loop}), Versioning::allowed, domains);
    if (!full)
      return std::nullopt;
    auto cuts = llvm::filter_to_vector(constraintsOf(hullOf(*full)), [&](const isl::aff &one) {
      return involvesParameter(holds(one), name);
    });
    if (cuts.size() != 1 || !factorOf(cuts.front(), name).is_neg() ||
        cuts.front().involves_locals())
      return std::nullopt;
    return cuts.front();
  }

  void emitIterations(LoopOp loop, isl::set iterations, const std::optional<isl::aff> &cut,
                      const Scope &scope, Heat heat) {
    if (cut)
      iterations = iterations.intersect(holds(*cut));
    if (iterations.is_disjoint(scope.known))
      return;
    std::string name = indexName(depthOf(loop));
    std::optional<LoopRange> range = LoopRange::around(iterations, name, scope.known);
    if (range && cut)
      range->cut(*cut, name, scope.known);
    if (range)
      emitFor(loop, *range, scope, heat);
    else if (succeeded(status))
      status = refuseEndless(loop);
  }

  LogicalResult refuseEndless(LoopOp loop) {
    InFlightDiagnostic error = emitError(loop.getLoc(), "loop '")
                               << loop.getName() << "' has a data-dependent trip count, but ";
    if (!shape)
      return error << "it runs on the host, which reads no device array; map it, or move it "
                   << "inside the mapped loops";
    if (isCollective(loop))
      return error << "all threads of a block must run it together for a shared copy or a "
                   << "reduction; map the loops that its length depends on to blocks";
    return error << "a loop that it depends on lies inside it; keep that one outside";
  }

  isl::set guardOfBody(LoopOp loop, const Scope &inside) {
    return hullOf(domains.shadow(childrenOf(loop), inside, /*isUniform=*/true));
  }

  /// Whether a length that each iteration of a collective loop loads may leave it nothing to do.
  bool skipsByData(LoopOp loop, Scope inside) {
    inside.values[indexName(depthOf(loop))] = nullptr;
    SmallVector<BoundSite> own = findBoundSites(*shape, loop, inside.bounds);
    if (own.empty() || !llvm::all_of(own, std::mem_fn(&BoundSite::isUniform)))
      return false;
    inside.bounds = own;
    for (BoundSite &site : own)
      inside.values[site.bound.getName()] = nullptr;
    return inside.isLoaded(guardOfBody(loop, inside).gist(inside.known));
  }

  void emitFor(LoopOp loop, const LoopRange &range, const Scope &outer, Heat heat,
               bool isRagged = false) {
    Location loc = loop.getLoc();
    std::string name = indexName(depthOf(loop));
    Scope scope = outer.assuming(range.lower.facts(name).intersect(range.upper.facts(name)));
    Value index;
    OpBuilder::InsertionGuard guard(builder);
    if (range.hasOneIteration()) {
      index = range.lower.emit(builder, loc, outer);
    } else {
      auto [first, end] = range.emit(builder, loc, outer);
      if (shape && canTrim(*shape, loop) && skipsByData(loop, scope))
        trimToWork(builder, *shape, loop, outer, first, end, [&](Value tested) {
          Scope at = scope;
          at.values[name] = tested;
          at = withBounds(loop, at);
          return at.emitter(builder, loc).emit(guardOfBody(loop, at));
        });
      auto emitted = scf::ForOp::create(builder, loc, first, end,
                                        arith::ConstantIndexOp::create(builder, loc, 1));
      if (shape)
        copyMarks(loop, emitted, range.isConstant(), isRagged ? Heat::hot : heat);
      index = emitted.getInductionVar();
      builder.setInsertionPointToStart(emitted.getBody());
    }
    scope.values[name] = index;
    scope = withBounds(loop, scope);
    if (!shape || isSmall(loop))
      return emitSmallBody(loop, scope, heat);
    IRMapping outerBuffers = buffers;
    renewBuffers(loop);
    emitVersions(childrenOf(loop), scope, heat);
    buffers = std::move(outerBuffers);
  }

  /// A guard on a data-dependent trip count says if the first iteration passes it. Unrolled, that
  /// copy then has none, and the others reuse what it reads.
  void emitSmallBody(LoopOp loop, const Scope &scope, Heat heat) {
    SmallVector<Operation *> nodes = childrenOf(loop);
    auto emitNodes = [&](const Scope &inner) { emitEach(nodes, inner, heat); };
    if (scope.bounds.empty())
      return emitGuarded(nodes, scope, emitNodes);
    std::string name = indexName(depthOf(loop));
    isl::set first = indexBelow(name, 1);
    isl::set guard = hullOf(domains.shadow(nodes, scope, needsUniformity(nodes)));
    if (scope.known.is_subset(guard) || !scope.isLoaded(guard.gist(scope.known)) ||
        !scope.known.intersect(first).is_subset(guard))
      return emitGuarded(nodes, scope, emitNodes);

    Location loc = loop.getLoc();
    poly::ExprEmitter emitter = scope.emitter(builder, loc);
    Value isFirst = emitter.emit(first);
    Value runs = arith::OrIOp::create(builder, loc, emitter.emit(guard), isFirst);
    OpBuilder::InsertionGuard restore(builder);
    builder.setInsertionPointToStart(scf::IfOp::create(builder, loc, runs).thenBlock());
    emitNodes(scope.assuming(guard));
  }

  /// Declares anew the registers that hold nothing between the iterations of `loop`. Where only
  /// some threads write one, it would otherwise look alive throughout.
  void renewBuffers(LoopOp loop) {
    for (BufferOp buffer : KernelOp(shape->kernel).getOps<BufferOp>()) {
      auto lifetime = buffer->getAttrOfType<IntegerAttr>(attr::lifetime);
      auto isInside = [&](Operation *user) { return loop->isAncestor(user); };
      if (!lifetime || depthOf(loop) >= lifetime.getInt() || !isCollective(loop) ||
          !llvm::all_of(buffer->getUsers(), isInside))
        continue;
      auto renewal = memref::AllocaOp::create(builder, buffer.getLoc(), buffer.getType());
      renewals.insert(renewal);
      buffers.map(buffer.getResult(), renewal);
    }
  }

  NestOp nest;
  OpBuilder builder;
  Domains domains;
  IRMapping buffers;
  matrix::Leases leases;
  DenseSet<Operation *> renewals;
  /// The kernel being emitted, or null on the host.
  const KernelShape *shape = nullptr;
  bool guardsAllTiles = false;
  LogicalResult status = success();
};

} // namespace

LogicalResult generateLoops(NestOp nest) {
  auto isOutsideKernels = [](StatementOp s) { return !s->getParentOfType<KernelOp>(); };
  if (llvm::any_of(statementsIn(nest), isOutsideKernels))
    return nest.emitError("this nest has no kernels yet; run gpuopt-plan first");
  if (failed(Generator(nest).run()))
    return failure();
  auto function = nest->getParentOfType<func::FuncOp>();
  nest.erase();
  function.walk([](TemporaryOp temporary) {
    if (temporary.use_empty())
      temporary.erase();
  });
  return success();
}

} // namespace gpuopt
