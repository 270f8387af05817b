#include "gpuopt/Analysis/NestSummary.h"

#include "gpuopt/Analysis/Arrays.h"
#include "gpuopt/Analysis/Legality.h"
#include "gpuopt/Analysis/LocalDependences.h"
#include "gpuopt/Dialect/Origins.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace gpuopt {
namespace {

/// The length that is assumed for a dimension whose size is known only at run time.
constexpr double typicalLength = 1024;

/// How a function of the loops' indices changes in one step of them.
struct Change {
  /// The magnitude of `exact`, or else of the steepest piece, in which a division counts as 1.
  double size = 0;
  std::optional<int64_t> exact;
};

Change changeOf(const isl::pw_aff &function, ArrayRef<int64_t> step) {
  Change change;
  isl::val linear = isl::val::zero(poly::context());
  bool isLinear = function.n_piece() == 1;
  isl::pw_multi_aff(function).foreach_piece([&](const isl::set &, const isl::multi_aff &piece) {
    isl::aff aff = piece.at(0);
    double size = 0;
    for (auto [level, amount] : llvm::enumerate(step)) {
      if (amount == 0 || isl_aff_involves_dims(aff.get(), isl_dim_in, level, 1) != isl_bool_true)
        continue;
      isl::val factor =
          isl::manage(isl_aff_get_coefficient_val(aff.get(), isl_dim_in, static_cast<int>(level)));
      linear = linear.add(factor.mul(amount));
      isLinear &= !aff.involves_locals();
      size += std::max(1.0, static_cast<double>(poly::toInteger(factor.abs()).value_or(1))) *
              std::abs(static_cast<double>(amount));
    }
    change.size = std::max(change.size, size);
  });
  if (isLinear) {
    change.exact = poly::toInteger(linear);
  } else {
    isl::space space = function.space().domain();
    SmallVector<isl::pw_aff> next;
    for (auto [level, amount] : llvm::enumerate(step))
      next.emplace_back(poly::dimension(space, level).add_constant(amount));
    change.exact = poly::constantValue(function.pullback(poly::tuple(space, next)).sub(function));
  }
  if (change.exact)
    change.size = std::abs(static_cast<double>(*change.exact));
  return change;
}

int64_t saturated(double value) { return static_cast<int64_t>(std::min(std::ceil(value), 0x1p62)); }

} // namespace

NestSummary::NestSummary(NestOp nest) {
  for (Value argument : nest->getParentOfType<func::FuncOp>().getArguments())
    if (ArgumentAttr origin = originOf(argument); origin && argument.getType().isIntOrIndex())
      sizes.name(argument, origin.getValue().str());
}

const LoopSummary &NestSummary::of(LoopOp loop) {
  if (auto found = loops.find(loop); found != loops.end())
    return found->second;
  LoopSummary summary{tripsOf(loop), boundOf(loop, End::Lower), boundOf(loop, End::Upper), {}};
  for (const std::optional<isl::pw_aff> &bound : {summary.lower, summary.upper})
    for (unsigned level : llvm::seq(bound ? depthOf(loop) : 0))
      if (isl_pw_aff_involves_dims(bound->get(), isl_dim_in, level, 1) == isl_bool_true &&
          !llvm::is_contained(summary.follows, level))
        summary.follows.push_back(level);
  return loops[loop] = std::move(summary);
}

/// What the next iteration of the loop at `level` adds to each index.
SmallVector<int64_t> NestSummary::stepOf(ArrayRef<LoopOp> around, unsigned level) {
  SmallVector<int64_t> step(level, 0);
  step.push_back(of(around[level]).trips.step);
  for (LoopOp loop : around.drop_front(level + 1)) {
    const LoopSummary &inner = of(loop);
    std::optional<int64_t> trips = inner.trips.most;
    Change start =
        inner.lower && trips && !inner.follows.empty() ? changeOf(*inner.lower, step) : Change();
    bool movesOn = start.size >= static_cast<double>(trips.value_or(0)) * inner.trips.step;
    step.push_back(movesOn ? start.exact.value_or(saturated(start.size)) : 0);
  }
  return step;
}

Stride NestSummary::strideOf(const Access &access, ArrayRef<isl::pw_aff> subscripts,
                             ArrayRef<int64_t> step) {
  auto array = access.array.getDefiningOp<ArrayOp>();
  ArgumentAttr pointer = array ? originOf(array.getBase()) : nullptr;
  auto elementBytes = static_cast<double>(elementBytesOf(access.array));
  bool isExact = pointer && !access.isIndirect();
  SizePolynomial bytes;
  double elements = 0, pitch = 1;
  for (int dim : llvm::reverse(llvm::seq(static_cast<int>(subscripts.size())))) {
    if (auto known = array ? getConstantIntValue(array.getStrides()[dim]) : std::nullopt)
      pitch = std::abs(static_cast<double>(*known) / elementBytes);
    Change change =
        llvm::is_contained(access.indirectDims, dim) ? Change() : changeOf(subscripts[dim], step);
    elements += pitch * change.size;
    pitch *= typicalLength;
    if (!isExact || change.exact == 0)
      continue;
    std::optional<SizePolynomial> stride = sizes.evaluate(array.getStrides()[dim]);
    isExact = change.exact && stride;
    bytes = bytes.plus(stride.value_or(0), change.exact.value_or(0));
  }
  auto [whole, rest] = bytes.divide(std::max<int64_t>(1, pointer ? pointer.getElementBytes() : 1));
  return {saturated(elements), isExact && rest == 0 ? std::optional(whole) : std::nullopt};
}

std::vector<AccessSummary> NestSummary::accessesOf(StatementOp statement) {
  std::vector<AccessSummary> accesses;
  for (const Access &access : accessesIn(statement)) {
    auto array = access.array.getDefiningOp<ArrayOp>();
    std::optional<SizePolynomial> declared;
    if (array && !array.getSizes().empty())
      declared = sizes.evaluate(array.getSizes().front());
    accesses.push_back({access, {}, declared && degreeOf(*declared) > 0 ? declared : std::nullopt});
  }
  SmallVector<LoopOp> around = loopsAround(statement);
  if (around.empty() || domainOf(statement).is_empty())
    return accesses;
  auto steps = llvm::map_to_vector(llvm::seq(around.size()),
                                   [&](unsigned level) { return stepOf(around, level); });
  isl::pw_multi_aff iterators = indicesOf(statement).reverse().as_pw_multi_aff();
  for (auto &[access, strides, declared] : accesses) {
    SmallVector<isl::pw_aff> subscripts = poly::results(access.subscripts().pullback(iterators));
    for (ArrayRef<int64_t> step : steps)
      strides.push_back(strideOf(access, subscripts, step));
  }
  return accesses;
}

std::vector<Dependence> findOpenDependences(LoopOp loop) {
  std::vector<Dependence> dependences = findDependencesAmong(statementsIn(loop));
  for (Dependence &dependence : dependences)
    dependence.pairs = unwaivedPairs(dependence, /*byReduce=*/false);
  return dependences;
}

static Distances measure(const isl::map &pairs, unsigned level, unsigned shared) {
  isl_map *common =
      isl_map_project_out(pairs.copy(), isl_dim_in, shared, pairs.domain_tuple_dim() - shared);
  common = isl_map_project_out(common, isl_dim_out, shared, pairs.range_tuple_dim() - shared);
  isl::set deltas = isl::manage(common).deltas().project_out_all_params();
  Distances distances{level, {}, {}};
  for (int dim : llvm::seq(static_cast<int>(shared))) {
    distances.least.push_back(poly::toInteger(deltas.dim_min_val(dim)));
    distances.most.push_back(poly::toInteger(deltas.dim_max_val(dim)));
  }
  return distances;
}

SmallVector<Distances, 1> distancesOf(const Dependence &dependence) {
  unsigned shared = sharedDepth(dependence.source.owner(), dependence.sink.owner());
  SmallVector<Distances, 1> parts;
  isl::map pairs = pairsOfIndices(dependence);
  for (unsigned level = 0; level <= shared && !pairs.is_empty(); ++level) {
    isl::map carried = level < shared ? pairs.subtract(equalAt(pairs, level)) : pairs;
    if (!carried.is_empty())
      parts.push_back(measure(carried, level, shared));
    if (level < shared)
      pairs = equalAt(pairs, level);
  }
  return parts;
}

std::optional<Dependence> findObstacle(LoopOp loop) {
  unsigned depth = depthOf(loop);
  std::optional<Dependence> worst;
  auto weight = [](const Dependence &one) {
    return std::pair(!one.isBetweenUpdates(), one.source.writes && !one.sink.writes);
  };
  for (Dependence &dependence : findOpenDependences(loop)) {
    if (worst && weight(dependence) <= weight(*worst))
      continue;
    dependence.pairs = dependence.pairs.intersect(
        risingAt(equalUpTo(pairsOfIndices(dependence), depth), depth)
            .apply_domain(scheduleOf(dependence.source.statement()).as_map().reverse())
            .apply_range(scheduleOf(dependence.sink.statement()).as_map().reverse()));
    if (!dependence.pairs.is_empty())
      worst = dependence;
  }
  return worst;
}

} // namespace gpuopt
