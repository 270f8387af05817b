#include "gpuopt/Plan/Constraints.h"

#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Polyhedral/Effort.h"
#include "gpuopt/Polyhedral/Memo.h"

#include <isl/constraint.h>

using namespace mlir;

namespace gpuopt {

SmallVector<isl::aff> constraintsOf(const isl::basic_set &piece) {
  SmallVector<isl::aff> constraints;
  isl_constraint_list *list = isl_basic_set_get_constraint_list(piece.get());
  if (!list)
    isl::exception::throw_last_error(poly::context());
  for (int at : llvm::seq(isl_constraint_list_size(list))) {
    isl_constraint *constraint = isl_constraint_list_get_at(list, at);
    constraints.push_back(isl::manage(isl_constraint_get_aff(constraint)));
    if (isl_constraint_is_equality(constraint) == isl_bool_true)
      constraints.push_back(constraints.back().neg());
    isl_constraint_free(constraint);
  }
  isl_constraint_list_free(list);
  return constraints;
}

isl::set holds(const isl::aff &constraint) {
  return isl::manage(isl_pw_aff_nonneg_set(isl::pw_aff(constraint).release()));
}

isl::basic_set hullOf(const isl::set &set) {
  auto compute = [&] {
    isl::set known = isl::manage(isl_set_remove_unknown_divs(set.copy())).coalesce();
    return isl::manage(isl_basic_set_remove_unknown_divs(isl_set_simple_hull(known.release())));
  };
  // Each version of a tile, and each loop in it, asks about the same few sets.
  return poly::memoized({poly::print(set)}, compute);
}

isl::pw_aff withoutLastDim(const isl::pw_aff &function) {
  isl::space others = poly::setSpace(poly::rank(function.space().domain()) - 1);
  SmallVector<isl::pw_aff> dims = leadingDims(others, poly::rank(others));
  dims.push_back(poly::constant(others, 0));
  return function.pullback(poly::tuple(others, dims));
}

bool hasEnd(const isl::set &set, bool isUpper) {
  // A step constrains the index from both sides, but is no bound.
  isl::set linear = poly::withoutDivisions(set);
  auto *hasBound = isUpper ? isl_set_dim_has_upper_bound : isl_set_dim_has_lower_bound;
  return hasBound(linear.get(), isl_dim_set, set.tuple_dim() - 1) == isl_bool_true;
}

std::optional<isl::pw_aff> findMinimum(const isl::set &set) {
  unsigned last = set.tuple_dim() - 1;
  isl::map relation = poly::splitAt(set, last);
  if (!hasEnd(set, /*isUpper=*/false))
    return std::nullopt;
  return relation.lexmin_pw_multi_aff().at(0).gist(relation.domain()).coalesce();
}

/// The lower bounds that the pieces of `set` put on its last dimension.
static SmallVector<isl::aff> lowerBoundsOf(const isl::set &set) {
  int last = static_cast<int>(set.tuple_dim()) - 1;
  isl::set linear = isl::manage(isl_set_remove_divs_involving_dims(
      isl_set_remove_unknown_divs(set.copy()), isl_dim_set, last, 1));
  SmallVector<isl::aff> bounds;
  linear.foreach_basic_set([&](const isl::basic_set &piece) {
    for (const isl::aff &constraint : constraintsOf(piece)) {
      isl::val factor =
          isl::manage(isl_aff_get_coefficient_val(constraint.get(), isl_dim_in, last));
      if (!factor.is_pos())
        continue;
      isl::aff rest =
          isl::manage(isl_aff_set_coefficient_si(constraint.copy(), isl_dim_in, last, 0));
      isl::aff bound = rest.neg().scale_down(factor).ceil();
      auto isSame = [&](const isl::aff &other) {
        return isl_aff_plain_is_equal(other.get(), bound.get()) == isl_bool_true;
      };
      if (llvm::none_of(bounds, isSame))
        bounds.push_back(bound);
    }
  });
  return bounds;
}

std::optional<isl::pw_aff> findPlainLowerBound(const isl::set &set) {
  std::optional<isl::pw_aff> minimum = findMinimum(set);
  if (!minimum || !isl::pw_multi_aff(*minimum).involves_locals())
    return minimum;
  SmallVector<isl::aff> bounds = lowerBoundsOf(hullOf(poly::withoutDivisions(set)));
  if (bounds.empty())
    return minimum;
  std::optional<isl::pw_aff> invariant;
  for (const isl::aff &bound : bounds)
    if (isl_aff_involves_dims(bound.get(), isl_dim_in, 0, set.tuple_dim()) == isl_bool_false)
      invariant = invariant ? invariant->max(bound) : bound;
  return withoutLastDim(invariant.value_or(bounds.front()));
}

std::optional<Box> findBox(const isl::set &set) {
  if (set.is_empty())
    return Box{poly::constant(poly::setSpace(set.tuple_dim() - 1), 0), 1};
  isl::aff index = poly::dimension(set.space(), set.tuple_dim() - 1);
  std::optional<Box> best;
  auto consider = [&](const isl::pw_aff &offset) {
    isl::pw_multi_aff distance = isl::pw_aff(index).sub(offset).intersect_domain(set).floor();
    std::optional<int64_t> most = poly::toInteger(distance.max_multi_val().at(0));
    std::optional<int64_t> least =
        most ? poly::toInteger(distance.min_multi_val().at(0)) : std::nullopt;
    if (least && *most - *least < INT32_MAX && (!best || *most - *least + 1 < best->size))
      best = Box{withoutLastDim(offset.add_constant(*least)), *most - *least + 1};
  };
  // First, so that it wins a tie.
  consider(poly::constant(set.space(), 0));
  for (const isl::aff &bound : lowerBoundsOf(set))
    if (!bound.is_cst())
      consider(bound);
  if (best || set.n_basic_set() == 1)
    return best;
  auto considerMinimum = [&] {
    if (std::optional<isl::pw_aff> least = findMinimum(set))
      consider(widen(*least, set.space()));
    return best;
  };
  if (!set.involves_locals())
    return considerMinimum();
  // An offset becomes part of every subscript, and all later steps pay for each of its cases.
  constexpr unsigned maxCases = 8;
  std::optional<std::optional<Box>> exact = poly::ifQuick(considerMinimum);
  if (exact && (!*exact || (*exact)->offset.n_piece() <= maxCases))
    return *exact;
  std::optional<Box> linear = findBox(poly::withoutDivisions(set).coalesce());
  return linear || !exact ? linear : *exact;
}

} // namespace gpuopt
