#include "gpuopt/Polyhedral/Points.h"

#include "llvm/ADT/Sequence.h"

namespace gpuopt::poly {

static isl::set within(isl::set set, isl_dim_type kind, int least, int most) {
  for (unsigned at : llvm::seq<unsigned>(isl_set_dim(set.get(), kind)))
    set = isl::manage(isl_set_upper_bound_si(isl_set_lower_bound_si(set.release(), kind, at, least),
                                             kind, at, most));
  return set;
}

isl::point smallPoint(const isl::set &set) {
  for (int most : {1, 2, 4, 16, 256, 65536}) {
    for (int least : {0, -most}) {
      isl::set near = within(within(set, isl_dim_param, least, most), isl_dim_set, least, most);
      if (near.is_empty())
        continue;
      // The first point does not depend on how the set was computed, as a sample does.
      bool hasParameters = isl_set_dim(near.get(), isl_dim_param) > 0;
      return (hasParameters ? near : near.lexmin()).sample_point();
    }
  }
  return set.sample_point();
}

std::vector<isl::point> somePoints(const isl::set &set, size_t count) {
  constexpr int far = 1 << 20;
  struct Found {
    std::vector<isl::point> points;
    size_t count;
  } found{{}, count};
  isl_set_foreach_point(
      within(set, isl_dim_set, -far, far).get(),
      [](isl_point *point, void *user) {
        auto &[points, count] = *static_cast<Found *>(user);
        points.push_back(isl::manage(point));
        return points.size() < count ? isl_stat_ok : isl_stat_error;
      },
      &found);
  return found.points;
}

llvm::SmallVector<isl::val> coordinates(const isl::point &point, isl_dim_type kind) {
  llvm::SmallVector<isl::val> values;
  for (int at : llvm::seq(isl_space_dim(point.space().get(), kind)))
    values.push_back(isl::manage(isl_point_get_coordinate_val(point.get(), kind, at)));
  return values;
}

} // namespace gpuopt::poly
