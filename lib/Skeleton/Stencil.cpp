// Divides the instances under a loop into stages. Loops that carry no dependence sweep over the
// grid, and short ones that do are unrolled. An instance belongs to the point that it writes. Since
// no sweeping loop carries a dependence, running the stages one after another keeps them all.

#include "Fields.h"
#include "gpuopt/Analysis/Dependences.h"
#include "gpuopt/Analysis/Legality.h"
#include "gpuopt/Analysis/LocalDependences.h"
#include "gpuopt/Analysis/LoopRange.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt::skeleton {
namespace {

/// The longest loop to unroll because it carries a dependence, and because it is too short to be a
/// dimension of the grid.
constexpr int64_t maxTaps = 33, maxComponents = 4;
constexpr size_t maxStages = 256;
constexpr int64_t maxPeriod = 4;
/// A part of the grid that is at most this wide is taken for its rim.
constexpr int64_t maxRim = 32;

class StageFinder {
public:
  StageFinder(LoopOp loop, SkeletonAttr mark)
      : loop(loop), mark(mark), takesSteps(mark.getKind() == SkeletonKind::time_tile) {}

  FailureOr<Stencil> run() {
    if (failed(checkPlain(loop, mark)) || failed(checkBodies()) || failed(classifyLoops()) ||
        failed(findGridDims()))
      return failure();
    for (int64_t period = 1; period <= maxPeriod; ++period) {
      stencil = {loop, rank, period,
                 {},   {},   poly::setSpace(depthOf(loop) + 1 + rank).universe_set()};
      for (phase = 0; phase < period; ++phase)
        if (failed(addStages(loop)))
          return failure();
      if (changesComponents(stencil, dims))
        continue;
      if (failed(findFields(stencil, dims, mark)))
        return failure();
      findInterior();
      return std::move(stencil);
    }
    return refuse() << "each step writes another part of an array; only grids that are used again "
                    << "and again can stay on the chip";
  }

private:
  InFlightDiagnostic refuse() const { return skeleton::refuse(loop, mark); }

  /// Halos are computed from values that mean nothing, so a body must end and have no other effect.
  LogicalResult checkBodies() const {
    for (StatementOp statement : statementsIn(loop)) {
      WalkResult result = statement.getBody()->walk([](Operation *op) {
        bool isPlain = isa<LoadOp, StoreOp, SourceOp, scf::IfOp, scf::YieldOp>(op) ||
                       (op->getNumRegions() == 0 && isMemoryEffectFree(op));
        return isPlain ? WalkResult::advance() : WalkResult::interrupt();
      });
      if (result.wasInterrupted())
        return refuse() << "a statement holds a loop of unknown length, a check, or a look-up in "
                        << "a local table";
    }
    for (const Access &access : accessesIn(loop))
      if (access.isIndirect())
        return refuse() << "a subscript of '" << arrayName(access.array) << "' is not affine";
    return success();
  }

  LogicalResult classifyLoops() {
    std::vector<Dependence> conflicts = findConflicts(accessesIn(loop));
    WalkResult result = loop.walk<WalkOrder::PreOrder>([&](LoopOp inner) -> WalkResult {
      if (inner == loop && takesSteps)
        return success();
      unsigned level = depthOf(inner);
      auto carried = llvm::find_if(conflicts, [&](const Dependence &conflict) {
        return inner->isAncestor(conflict.source.op) && inner->isAncestor(conflict.sink.op) &&
               isCarriedAt(conflict, level);
      });
      bool isParallel = carried == conflicts.end();
      if (tripsOf(inner).most.value_or(INT64_MAX) <= (isParallel ? maxComponents : maxTaps))
        unrolled.insert(inner);
      else if (isParallel)
        sweeping.insert(inner);
      else
        return refuse() << "loop '" << inner.getName() << "' carries a dependence on '"
                        << arrayName(carried->source.array)
                        << "', but the points of one sweep must be independent";
      return success();
    });
    return failure(result.wasInterrupted());
  }

  LoopOp innermostSweep(Operation *op) const {
    SmallVector<LoopOp> loops = loopsAround(op);
    auto found = llvm::find_if(llvm::reverse(loops), [&](LoopOp l) { return sweeping.count(l); });
    return found == loops.rend() ? nullptr : *found;
  }

  LogicalResult findGridDims() {
    llvm::MapVector<Value, SmallVector<Access>> uses;
    for (const Access &access : accessesIn(loop))
      uses[access.array].push_back(access);
    SmallVector<Value> written;
    for (auto &[array, accesses] : uses) {
      if (LoopOp sweep = innermostSweep(accesses.front().op); sweep && isPrivateTo(array, sweep))
        continue;
      SmallVector<unsigned, 3> &along = dims[array];
      for (const Access &access : accesses) {
        isl::pw_multi_aff subscripts = extended(subscriptsByIndices(access));
        for (auto [dim, subscript] : llvm::enumerate(poly::results(subscripts)))
          for (LoopOp around : loopsAround(access.op))
            if (sweeping.count(around) && involvesDim(subscript, depthOf(around)) &&
                !llvm::is_contained(along, dim))
              along.push_back(dim);
      }
      llvm::sort(along);
      if (llvm::any_of(accesses, std::mem_fn(&Access::writes))) {
        written.push_back(array);
        rank = std::max<unsigned>(rank, along.size());
      }
    }
    if (rank < 1 || rank > 3)
      return refuse() << "it must hold sweeps over a grid of one to three dimensions";
    for (Value array : written)
      if (dims[array].size() != rank)
        return refuse() << "it writes '" << arrayName(array) << "', which has no element for each "
                        << "point of the grid";
    return success();
  }

  LogicalResult addStages(Operation *node) {
    if (auto statement = dyn_cast<StatementOp>(node))
      return addStage(statement);
    auto inner = cast<LoopOp>(node);
    for (int64_t place = 0; place < (unrolled.count(inner) ? *tripsOf(inner).most : 1); ++place) {
      places[inner] = place;
      for (Operation &child : *inner.getBody())
        if (failed(addStages(&child)))
          return failure();
    }
    return success();
  }

  std::optional<Access> gridStoreIn(Operation *node) const {
    for (const Access &access : accessesIn(node))
      if (access.writes && dims.contains(access.array))
        return access;
    return std::nullopt;
  }

  /// The subscripts of the point, as functions of the indices. Statements that share variables of
  /// their point go by one store.
  std::optional<SmallVector<isl::pw_aff>> pointOf(StatementOp statement) const {
    auto isOwn = [&](const Access &access) { return !dims.contains(access.array); };
    Operation *scope = statement;
    if (llvm::any_of(accessesIn(statement), isOwn))
      scope = innermostSweep(statement);
    std::optional<Access> store = gridStoreIn(scope);
    if (!store)
      return std::nullopt;
    unsigned shared = scope == statement ? depthOf(statement) : depthOf(scope) + 1;
    unsigned others = depthOf(store->op) - shared;
    isl::pw_multi_aff subscripts = extended(subscriptsByIndices(*store));
    SmallVector<isl::pw_aff> point;
    for (unsigned dim : dims.at(store->array)) {
      isl::pw_aff subscript = subscripts.at(static_cast<int>(dim));
      // A subscript that is taken from a tuple has the cases of all the others.
      if (involvesDims(subscript.coalesce(), shared, others))
        return std::nullopt;
      point.push_back(
          isl::manage(isl_pw_aff_drop_dims(subscript.release(), isl_dim_in, shared, others)));
    }
    return point;
  }

  /// Relates the stencil's space to the indices of the statement's present instances.
  isl::map relate(StatementOp statement, ArrayRef<isl::pw_aff> point) const {
    unsigned own = stencil.firstPoint() + rank, stepDim = stencil.stepDim();
    isl::space both = poly::setSpace(own + depthOf(statement));
    isl::set pairs = both.universe_set();
    auto equate = [&](unsigned dim, const isl::pw_aff &value) {
      pairs = pairs.intersect(value.eq_set(poly::dimension(both, dim)));
    };
    auto setIteration = [&](LoopOp inner, const isl::pw_aff &number) {
      isl::pw_aff first = placed(*boundOf(inner, End::Lower), both, own);
      equate(own + depthOf(inner), first.add(number.scale(tripsOf(inner).step)));
    };
    for (unsigned level : llvm::seq(stepDim))
      equate(level, poly::dimension(both, own + level));
    if (takesSteps)
      setIteration(loop, poly::dimension(both, stepDim).scale(stencil.period).add_constant(phase));
    else
      equate(stepDim, poly::constant(both, 0));
    for (auto [at, subscript] : llvm::enumerate(point))
      equate(stencil.firstPoint() + at, placed(subscript, both, own));
    for (LoopOp inner : loopsAround(statement))
      if (unrolled.count(inner))
        setIteration(inner, poly::constant(both, places.lookup(inner)));
    return poly::splitAt(pairs, own);
  }

  LogicalResult addStage(StatementOp statement) {
    if (llvm::none_of(accessesIn(statement), std::mem_fn(&Access::writes)) ||
        domainOf(statement).is_empty())
      return success();
    std::optional<SmallVector<isl::pw_aff>> point = pointOf(statement);
    isl::map instances;
    if (point)
      instances = relate(statement, *point).apply_range(indicesOf(statement).reverse());
    if (!point || !instances.is_single_valued())
      return refuse() << "each iteration of a sweep must write a point of its own";
    if (stencil.stages.size() == maxStages)
      return refuse() << "a step has more than " << maxStages << " statements once it is unrolled";
    if (!instances.is_empty())
      stencil.stages.push_back(
          {statement, instances.domain().coalesce(), instances.as_pw_multi_aff(), {}});
    return success();
  }

  void findInterior() {
    auto narrowTo = [&](const isl::set &part) {
      isl::set both = stencil.interior.intersect(linearHull(part));
      if (!both.is_empty() && llvm::all_of(llvm::seq(rank), [&](unsigned at) {
            return widthOf(both, stencil.firstPoint(), stencil.firstPoint() + at)
                       .value_or(INT64_MAX) > maxRim;
          }))
        stencil.interior = both;
    };
    for (const Stage &stage : stencil.stages) {
      narrowTo(stage.domain);
      for (const Reference &reference : stage.references)
        if (reference.neighbours.size() > 1)
          for (const Neighbour &neighbour : reference.neighbours)
            narrowTo(neighbour.where);
    }
  }

  LoopOp loop;
  SkeletonAttr mark;
  bool takesSteps;
  DenseSet<Operation *> sweeping, unrolled;
  GridDims dims;
  unsigned rank = 0;

  Stencil stencil;
  /// Of the instances that are being added: their place in the step, and in each unrolled loop.
  int64_t phase = 0;
  DenseMap<Operation *, int64_t> places;
};

} // namespace

ArrayRef<Axis> Stencil::axes() const {
  static constexpr Axis space[] = {z, y, x}, plane[] = {z, x};
  return rank == 3 ? ArrayRef(space) : ArrayRef(plane).take_back(rank);
}

FailureOr<Stencil> findStencil(LoopOp loop, SkeletonAttr mark) {
  return StageFinder(loop, mark).run();
}

} // namespace gpuopt::skeleton
