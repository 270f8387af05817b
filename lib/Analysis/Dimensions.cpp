#include "gpuopt/Analysis/Dimensions.h"

using namespace mlir;

namespace gpuopt {

SmallVector<isl::pw_aff> leadingDims(const isl::space &space, unsigned count) {
  return llvm::map_to_vector(
      llvm::seq(count), [&](unsigned dim) { return isl::pw_aff(poly::dimension(space, dim)); });
}

isl::pw_multi_aff leadingResults(const isl::pw_multi_aff &function, unsigned count) {
  return poly::tuple(function.space().domain(),
                     ArrayRef(poly::results(function)).take_front(count));
}

isl::pw_aff widen(const isl::pw_aff &function, const isl::space &space) {
  unsigned count = poly::rank(function.space().domain());
  return function.pullback(poly::tuple(space, leadingDims(space, count)));
}

isl::set widen(const isl::set &set, unsigned rank) {
  assert(rank >= set.tuple_dim());
  return isl::manage(isl_set_add_dims(set.copy(), isl_dim_set, rank - set.tuple_dim()));
}

isl::set eliminate(isl::set set, ArrayRef<unsigned> dims) {
  for (unsigned dim : dims)
    set = isl::manage(isl_set_eliminate(set.release(), isl_dim_set, dim, 1));
  return set;
}

isl::set confine(const isl::set &set, unsigned dim, int64_t extent) {
  assert(dim < set.tuple_dim());
  isl::aff index = poly::dimension(set.space(), dim);
  return set.intersect(index.ge_set(poly::constant(set.space(), 0)))
      .intersect(index.lt_set(poly::constant(set.space(), extent)));
}

isl::set linearHull(const isl::set &set) {
  return isl::manage(isl_set_simple_hull(poly::withoutDivisions(set).release()));
}

isl::pw_multi_aff extended(const isl::pw_multi_aff &function) {
  isl::set where = function.domain();
  SmallVector<isl::pw_aff> results = poly::results(function);
  for (isl::pw_aff &result : results)
    result = poly::simplified(result, where);
  return poly::tuple(where.space(), results);
}

isl::pw_aff orElse(const isl::pw_aff &function, int64_t value) {
  return function.union_add(function.domain().complement().pw_aff_on_domain(value)).coalesce();
}

bool involvesDim(const isl::pw_multi_aff &function, unsigned dim) {
  return involvesDims(function, dim, 1);
}

bool involvesDims(const isl::pw_multi_aff &function, unsigned first, unsigned count) {
  return isl_pw_multi_aff_involves_dims(function.get(), isl_dim_in, first, count) != isl_bool_false;
}

bool involvesDims(const isl::set &set, unsigned first, unsigned count) {
  return isl_set_involves_dims(set.get(), isl_dim_set, first, count) != isl_bool_false;
}

bool involvesParameter(const isl::set &set, StringRef name) {
  int at = isl_set_find_dim_by_name(set.get(), isl_dim_param, name.str().c_str());
  return at >= 0 && isl_set_involves_dims(set.get(), isl_dim_param, at, 1) == isl_bool_true;
}

} // namespace gpuopt
