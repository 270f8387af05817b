#include "gpuopt/Polyhedral/Effort.h"

namespace gpuopt::poly {

constexpr unsigned long quickOperations = 200'000;
constexpr int maxDivisions = 3;

bool isIntricate(const isl::set &set) {
  bool found = false;
  set.foreach_basic_set([&](const isl::basic_set &piece) {
    found |= isl_basic_set_dim(piece.get(), isl_dim_div) > maxDivisions;
  });
  return found;
}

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
