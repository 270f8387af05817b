#include "gpuopt/Polyhedral/Effort.h"

namespace gpuopt::poly {

constexpr unsigned long quickOperations = 200'000;

std::optional<isl::set> ifQuick(llvm::function_ref<isl::set()> question) {
  isl_ctx *ctx = context().get();
  unsigned long outerLimit = isl_ctx_get_max_operations(ctx);
  isl_ctx_reset_operations(ctx);
  isl_ctx_set_max_operations(ctx, quickOperations);
  std::optional<isl::set> answer;
  try {
    answer = question();
  } catch (const isl::exception &) {
    isl_ctx_reset_error(ctx);
  }
  isl_ctx_set_max_operations(ctx, outerLimit);
  return answer;
}

} // namespace gpuopt::poly
