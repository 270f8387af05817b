// Chooses the bounds of an emitted loop from its set of iterations. They cover every convex piece
// of the set, and may be wider where that makes them simpler.

#include "LoopBounds.h"

#include "gpuopt/Plan/Constraints.h"
#include "gpuopt/Polyhedral/Effort.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace gpuopt {

/// So many idle iterations are cheaper than a more exact limit.
constexpr int64_t slack = 1024;

static int positionOf(const isl::space &space, StringRef name) {
  return isl_space_find_dim_by_name(space.get(), isl_dim_param, name.str().c_str());
}

isl::val factorOf(const isl::aff &function, StringRef name) {
  int at = positionOf(function.space(), name);
  return at < 0 ? isl::val::zero(poly::context())
                : isl::manage(isl_aff_get_coefficient_val(function.get(), isl_dim_param, at));
}

static Value extreme(OpBuilder &builder, Location loc, bool isLeast, Value left, Value right) {
  if (!left)
    return right;
  return isLeast ? builder.createOrFold<arith::MinSIOp>(loc, left, right)
                 : builder.createOrFold<arith::MaxSIOp>(loc, left, right);
}

/// An upper limit is emitted as the first index past it.
Value Limit::emit(OpBuilder &builder, Location loc, const Scope &scope) const {
  poly::ExprEmitter emitter = scope.emitter(builder, loc);
  Value loosest;
  for (ArrayRef<isl::aff> piece : pieces) {
    Value tightest;
    for (const isl::aff &bound : piece)
      tightest = extreme(builder, loc, isUpper, tightest,
                         emitter.emit(isl::pw_aff(bound.add_constant(isUpper ? 1 : 0))));
    loosest = extreme(builder, loc, !isUpper, loosest, tightest);
  }
  return loosest;
}

isl::set Limit::facts(StringRef name) const {
  isl::space unit = isl::space::unit(poly::context());
  isl::set facts = unit.universe_set();
  if (pieces.size() != 1)
    return facts;
  isl::pw_aff index = poly::parameter(unit, name);
  for (const isl::aff &bound : pieces.front())
    facts = facts.intersect(isUpper ? index.le_set(bound) : index.ge_set(bound));
  return facts;
}

std::optional<isl::aff> Limit::only() const {
  if (pieces.size() == 1 && pieces.front().size() == 1)
    return pieces.front().front();
  return std::nullopt;
}

static SmallVector<isl::aff> boundsIn(const isl::basic_set &piece, StringRef name, bool isUpper) {
  SmallVector<isl::aff> bounds;
  int at = positionOf(piece.space(), name);
  if (at < 0)
    return bounds;
  isl::basic_set linear =
      isl::manage(isl_basic_set_remove_divs_involving_dims(piece.copy(), isl_dim_param, at, 1));
  for (const isl::aff &constraint : constraintsOf(linear)) {
    isl::val factor = factorOf(constraint, name);
    if (isUpper ? !factor.is_neg() : !factor.is_pos())
      continue;
    isl::aff rest =
        isl::manage(isl_aff_set_coefficient_si(constraint.copy(), isl_dim_param, at, 0));
    bounds.push_back(isUpper ? rest.scale_down(factor.neg()).floor()
                             : rest.neg().scale_down(factor).ceil());
  }
  return bounds;
}

/// Where the index is within `bounds`, or at most `excess` beyond them.
static isl::set within(ArrayRef<isl::aff> bounds, StringRef name, bool isUpper, int64_t excess) {
  auto wider = llvm::map_to_vector(bounds, [&](const isl::aff &bound) {
    return bound.add_constant(isUpper ? excess : -excess);
  });
  return Limit{isUpper, {wider}}.facts(name);
}

static bool hasConstantBound(const Limit &limit) {
  return llvm::all_of(limit.pieces, [](ArrayRef<isl::aff> piece) {
    return llvm::any_of(piece, [](const isl::aff &bound) { return bound.is_cst(); });
  });
}

/// The values that the index `name` takes in `set`, for any values of the other indices.
static isl::set forAnyOuter(isl::set set, StringRef name) {
  for (const std::string &other : poly::parameterNames(set.space()))
    if (other != name && isIndexName(other))
      set = set.project_out_param(other);
  return poly::withoutDivisions(set).coalesce();
}

/// The stretches of `iterations`, unless all end near `limit`, or some thread gets near it anyway.
static SmallVector<Stretch, 0> findTrim(const Limit &limit, const isl::set &iterations,
                                        StringRef name, const isl::set &known) {
  SmallVector<Stretch, 0> stretches;
  isl::set nearAll = known;
  isl::set nearOne = isl::set::empty(known.space());
  iterations.foreach_basic_set([&](const isl::basic_set &piece) {
    isl::set condition = poly::withoutDivisions(isl::set(piece).project_out_param(name.str()));
    stretches.push_back({condition, boundsIn(piece, name, limit.isUpper)});
    isl::set near = within(stretches.back().bounds, name, limit.isUpper, slack);
    nearAll = nearAll.intersect(near);
    nearOne = nearOne.unite(near.intersect(condition));
  });
  auto staysNear = [&] {
    isl::set spanned = isl::set::empty(known.space());
    for (ArrayRef<isl::aff> piece : limit.pieces)
      spanned = spanned.unite(within(piece, name, limit.isUpper, 0));
    spanned = spanned.intersect(known).intersect(hullOf(iterations));
    return spanned.is_subset(nearAll) ||
           forAnyOuter(spanned, name).is_subset(forAnyOuter(nearOne.intersect(known), name));
  };
  if (poly::ifQuick(staysNear).value_or(false))
    stretches.clear();
  return stretches;
}

std::optional<LoopRange> LoopRange::around(const isl::set &iterations, StringRef name,
                                           const isl::set &known) {
  isl::basic_set hull = hullOf(isl::set(hullOf(iterations)).gist(known));
  LoopRange range{{false, {}}, {true, {}}};
  for (Limit *limit : {&range.lower, &range.upper}) {
    limit->pieces = {boundsIn(hull, name, limit->isUpper)};
    if (!limit->pieces.front().empty())
      continue;
    limit->pieces.clear();
    iterations.foreach_basic_set([&](const isl::basic_set &piece) {
      limit->pieces.push_back(boundsIn(hullOf(piece), name, limit->isUpper));
    });
    if (llvm::any_of(limit->pieces, [](ArrayRef<isl::aff> piece) { return piece.empty(); }))
      return std::nullopt;
  }
  if (iterations.n_basic_set() == 1 ||
      (hasConstantBound(range.lower) && hasConstantBound(range.upper)))
    return range;
  isl::set linear = poly::withoutDivisions(iterations).coalesce();
  if (linear.n_basic_set() > 1) {
    range.lowerTrim = findTrim(range.lower, linear, name, known);
    range.upperTrim = findTrim(range.upper, linear, name, known);
  }
  return range;
}

std::pair<Value, Value> LoopRange::emit(OpBuilder &builder, Location loc,
                                        const Scope &scope) const {
  Value first = lower.emit(builder, loc, scope);
  Value end = upper.emit(builder, loc, scope);
  auto trim = [&](ArrayRef<Stretch> stretches, bool isUpper, Value own, Value opposite) {
    Value loosest;
    for (const Stretch &stretch : stretches) {
      Value reach =
          stretch.bounds.empty() ? own : Limit{isUpper, {stretch.bounds}}.emit(builder, loc, scope);
      Value runs = scope.emitter(builder, loc).emit(stretch.condition);
      reach = builder.createOrFold<arith::SelectOp>(loc, runs, reach, opposite);
      loosest = extreme(builder, loc, !isUpper, loosest, reach);
    }
    return extreme(builder, loc, isUpper, loosest, own);
  };
  return {trim(lowerTrim, false, first, end), trim(upperTrim, true, end, first)};
}

void LoopRange::cut(const isl::aff &constraint, StringRef name, const isl::set &known) {
  Limit &limit = factorOf(constraint, name).is_neg() ? upper : lower;
  if (limit.facts(name).intersect(known).is_subset(holds(constraint)))
    return;
  for (SmallVector<isl::aff> &piece : limit.pieces)
    piece.append(boundsIn(hullOf(holds(constraint)), name, limit.isUpper));
}

LoopRange LoopRange::ofExtent(int64_t extent) {
  isl::space unit = isl::space::unit(poly::context());
  return {{false, {{poly::constant(unit, 0)}}}, {true, {{poly::constant(unit, extent - 1)}}}};
}

bool LoopRange::isConstant() const {
  std::optional<isl::aff> first = lower.only();
  std::optional<isl::aff> last = upper.only();
  return first && last && first->is_cst() && last->is_cst();
}

bool LoopRange::hasOneIteration() const {
  std::optional<isl::aff> first = lower.only();
  std::optional<isl::aff> last = upper.only();
  return first && last && isl_aff_plain_is_equal(first->get(), last->get()) == isl_bool_true;
}

} // namespace gpuopt
