#include "gpuopt/Polyhedral/Effort.h"

namespace gpuopt::poly {

constexpr unsigned long quickOperations = 200'000;
constexpr int maxDivisions = 3;

int mostDivisions(const isl::set &set) {
  int most = 0;
  set.foreach_basic_set([&](const isl::basic_set &piece) {
    most = std::max(most, isl_basic_set_dim(piece.get(), isl_dim_div));
  });
  return most;
}

bool isRegular(const isl::set &set) {
  return withoutDivisions(set).intersect(set.affine_hull()).is_subset(set);
}

bool isIntricate(const isl::set &set) { return mostDivisions(set) > maxDivisions; }

isl::set affordable(const isl::set &set) { return isIntricate(set) ? withoutDivisions(set) : set; }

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
