// Tells which sets would take isl too long, and widens them to ones that do not.

#include "gpuopt/Polyhedral/Effort.h"

namespace gpuopt::poly {

constexpr unsigned long quickOperations = 200'000;
constexpr int maxDivisions = 3;

static int countDivisions(const isl::basic_set &piece) {
  return isl_basic_set_dim(piece.get(), isl_dim_div);
}

static int countIteratorDivisions(const isl::basic_set &piece) {
  isl::basic_set ofParameters = isl::manage(
      isl_basic_set_remove_divs_involving_dims(piece.copy(), isl_dim_set, 0, piece.tuple_dim()));
  return countDivisions(piece) - countDivisions(ofParameters);
}

static int countEqualities(const isl::basic_set &piece) {
  isl_mat *equalities = isl_basic_set_equalities_matrix(piece.get(), isl_dim_cst, isl_dim_param,
                                                        isl_dim_set, isl_dim_div);
  int count = isl_mat_rows(equalities);
  isl_mat_free(equalities);
  return count;
}

int mostDivisions(const isl::set &set) {
  int most = 0;
  set.foreach_basic_set(
      [&](const isl::basic_set &piece) { most = std::max(most, countDivisions(piece)); });
  return most;
}

bool hasIrregularRemainders(const isl::set &set) {
  bool found = false;
  set.foreach_basic_set([&](const isl::basic_set &piece) {
    // A regular step is a division that an equality fixes.
    int divisions = countIteratorDivisions(piece);
    found |= divisions >= 3 && divisions - countEqualities(piece) >= 2;
  });
  return found;
}

isl::set withRegularSteps(const isl::set &set) {
  isl::set linear = withoutDivisions(set);
  return ifQuick([&] { return linear.intersect(set.affine_hull()); }).value_or(linear);
}

bool hasManyDivisions(const isl::set &set) { return mostDivisions(set) > maxDivisions; }

isl::set affordable(const isl::set &set) {
  return hasManyDivisions(set) ? withoutDivisions(set) : set;
}

void runIfQuick(llvm::function_ref<void()> work) {
  isl_ctx *ctx = context().get();
  unsigned long outerLimit = isl_ctx_get_max_operations(ctx);
  isl_ctx_reset_operations(ctx);
  isl_ctx_set_max_operations(ctx, quickOperations);
  try {
    work();
  } catch (const isl::exception &) {
    isl_ctx_reset_error(ctx);
  }
  isl_ctx_set_max_operations(ctx, outerLimit);
}

} // namespace gpuopt::poly
