#include "gpuopt/Skeleton/Sets.h"

using namespace mlir;

namespace gpuopt::skeleton {

isl::set release(const isl::set &set, unsigned first, unsigned count) {
  isl_set *rest = isl_set_project_out(set.copy(), isl_dim_set, first, count);
  return isl::manage(isl_set_insert_dims(rest, isl_dim_set, first, count)).coalesce();
}

isl::pw_aff placed(const isl::pw_aff &function, const isl::space &space, unsigned first) {
  SmallVector<isl::pw_aff> inputs;
  for (unsigned dim : llvm::seq(poly::rank(function.space().domain())))
    inputs.push_back(poly::dimension(space, first + dim));
  return function.pullback(poly::tuple(space, inputs));
}

isl::set moved(const isl::set &set, unsigned first, ArrayRef<int64_t> distances) {
  SmallVector<isl::pw_aff> before = leadingDims(set.space(), set.tuple_dim());
  for (auto [at, distance] : llvm::enumerate(distances))
    before[first + at] = before[first + at].add_constant(-distance);
  return set.preimage(poly::tuple(set.space(), before));
}

isl::pw_multi_aff subscriptsByIndices(const Access &access) {
  return access.subscripts().pullback(indicesOf(access.statement()).reverse().as_pw_multi_aff());
}

int64_t factorIn(const isl::aff &formula, unsigned level) {
  isl::val factor =
      isl::manage(isl_aff_get_coefficient_val(formula.get(), isl_dim_in, static_cast<int>(level)));
  return poly::toInteger(factor).value_or(0);
}

std::pair<size_t, int64_t> placeInMemory(const isl::pw_multi_aff &element, unsigned level) {
  std::pair<size_t, int64_t> place;
  for (auto [dim, subscript] : llvm::enumerate(poly::results(element))) {
    int64_t factor = 0;
    subscript.foreach_piece([&](const isl::set &, const isl::multi_aff &piece) {
      factor = std::max(factor, std::abs(factorIn(piece.at(0), level)));
    });
    if (factor != 0)
      place = {dim, -factor};
  }
  return place;
}

/// Relates the first `fixed` dimensions to dimension `dim`.
static isl::map valuesOf(const isl::set &set, unsigned fixed, unsigned dim) {
  isl_set *kept = poly::prefix(poly::withoutDivisions(set), dim + 1).release();
  kept = isl_set_project_out(kept, isl_dim_set, fixed, dim - fixed);
  return poly::splitAt(isl::manage(kept).coalesce(), fixed);
}

std::optional<int64_t> widthOf(const isl::set &set, unsigned fixed, unsigned dim) {
  isl::map values = valuesOf(set, fixed, dim);
  std::optional<int64_t> most =
      poly::toInteger(values.reverse().apply_range(values).deltas().dim_max_val(0));
  return most ? std::optional(*most + 1) : std::nullopt;
}

Span spanOf(const isl::set &set, unsigned fixed, unsigned dim) {
  isl::map values = valuesOf(set, fixed, dim);
  return {orElse(isl::manage(isl_map_dim_min(values.copy(), 0)), 0),
          orElse(isl::manage(isl_map_dim_max(values.copy(), 0)), -1)};
}

} // namespace gpuopt::skeleton
