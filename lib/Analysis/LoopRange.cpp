#include "gpuopt/Analysis/LoopRange.h"

#include "gpuopt/Analysis/Dimensions.h"
#include "gpuopt/Polyhedral/Effort.h"
#include "gpuopt/Polyhedral/Memo.h"

using namespace mlir;

namespace gpuopt {

static isl::set rangeOf(LoopOp loop) {
  isl::set range = withoutBounds(loop->getParentOfType<NestOp>(), iterationsOf(loop));
  return poly::memoized({poly::print(range)}, [&] { return range.detect_equalities(); });
}

static SmallVector<isl::aff> piecesOf(const isl::pw_aff &function) {
  SmallVector<isl::aff> pieces;
  isl::pw_multi_aff(function).foreach_piece(
      [&](const isl::set &, const isl::multi_aff &piece) { pieces.push_back(piece.at(0)); });
  return pieces;
}

/// A function that equals `function` on `domain`, in one piece if one of its pieces will do.
static isl::pw_aff simplify(const isl::pw_aff &function, const isl::set &domain) {
  isl::pw_aff needed = function.intersect_domain(domain).coalesce();
  for (const isl::aff &piece : piecesOf(function))
    if (needed.ne_set(piece).is_empty())
      return piece;
  return needed.gist(domain).coalesce();
}

/// One end of the last dimension of `exact`, as a function of the others.
static std::optional<isl::pw_aff> findBound(const isl::set &exact, End end) {
  unsigned depth = exact.tuple_dim() - 1;
  // The hull has the bounds as they were written, without the effect of steps and guards.
  isl::set hull = linearHull(exact);
  auto *hasBound = end == End::Lower ? isl_set_dim_has_lower_bound : isl_set_dim_has_upper_bound;
  for (const isl::set &range : {hull, exact}) {
    // A step constrains the index from both sides, but is no bound.
    isl::set linear = poly::withoutDivisions(range);
    if (hasBound(linear.get(), isl_dim_set, depth) != isl_bool_true)
      continue;
    isl::map indices = poly::splitAt(range, depth);
    isl::pw_multi_aff bound =
        end == End::Lower ? indices.lexmin_pw_multi_aff() : indices.lexmax_pw_multi_aff();
    return poly::ifQuick([&] { return simplify(bound.at(0), poly::prefix(exact, depth)); })
        .value_or(bound.at(0));
  }
  return std::nullopt;
}

std::optional<isl::pw_aff> boundOf(LoopOp loop, End end, ArrayRef<LoopOp> across) {
  isl::set exact = rangeOf(loop);
  if (exact.is_empty())
    return poly::constant(poly::setSpace(depthOf(loop)), 0);
  for (LoopOp ignored : across)
    exact = eliminate(exact, depthOf(ignored));
  return poly::memoized({poly::print(exact), end == End::Lower ? "lower" : "upper"},
                        [&] { return findBound(exact, end); });
}

static Trips findTrips(const isl::set &range) {
  isl::map indices = poly::splitAt(range, range.tuple_dim() - 1);
  isl::set distances = indices.reverse().apply_range(indices).deltas().project_out_all_params();
  if (distances.is_empty())
    return {1, 0};
  Trips trips;
  trips.step = std::max<int64_t>(1, poly::toInteger(distances.stride(0)).value_or(1));
  if (std::optional<int64_t> span = poly::toInteger(distances.dim_max_val(0)))
    trips.most = (*span / trips.step) + 1;
  return trips;
}

Trips tripsOf(LoopOp loop) {
  isl::set range = rangeOf(loop);
  return poly::memoized({poly::print(range)}, [&] { return findTrips(range); });
}

std::optional<ConstantBound> constantBoundOf(LoopOp loop, End end) {
  std::optional<isl::pw_aff> bound = boundOf(loop, end);
  if (!bound)
    return std::nullopt;
  SmallVector<isl::aff> pieces = piecesOf(*bound);
  for (const isl::aff &piece : pieces) {
    if (!piece.is_cst())
      continue;
    isl::set beyond = end == End::Lower ? bound->lt_set(piece) : bound->gt_set(piece);
    if (!beyond.is_empty() && !beyond.is_disjoint(poly::prefix(rangeOf(loop), depthOf(loop))))
      continue;
    std::optional<int64_t> value = poly::toInteger(piece.constant_val());
    return value ? std::optional(ConstantBound{*value, pieces.size() != 1}) : std::nullopt;
  }
  return std::nullopt;
}

} // namespace gpuopt
