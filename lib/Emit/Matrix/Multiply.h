// The product of one stage of slabs. `sums` are a thread's accumulators: for complex numbers, first
// all real parts and then all imaginary ones.

#ifndef GPUOPT_EMIT_MATRIX_MULTIPLY_H
#define GPUOPT_EMIT_MATRIX_MULTIPLY_H

#include "Matrix/Site.h"

namespace gpuopt::matrix {

/// How often the instruction's depth goes into a slab.
int64_t stepsOf(const TileProduct &product);

/// For instructions that take fragments in registers: those of all factors, for one such step.
Values readFragments(Site &site, Index place, Index step);
void multiplyFragments(Site &site, mlir::ValueRange fragments,
                       llvm::MutableArrayRef<mlir::Value> sums);

/// For asynchronous ones. `meanwhile` stands where the products of the stage before have ended in
/// this thread's group, and some of this stage are running.
Values startProducts(Site &site, Index place, Values sums, llvm::function_ref<void()> meanwhile);
/// Starts them and waits for them. `meanwhile` stands between.
Values multiplyAtOnce(Site &site, Index place, mlir::ValueRange before,
                      llvm::function_ref<void()> meanwhile);

} // namespace gpuopt::matrix

#endif
