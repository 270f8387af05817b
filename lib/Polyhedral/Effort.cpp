#include "gpuopt/Polyhedral/Effort.h"

namespace gpuopt::poly {

constexpr unsigned long quickOperations = 200'000;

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
