// The body of the host function as two C functions. Each takes the call and the scalar arguments,
// and holds only the ops that it needs.

#ifndef GPUOPT_LIB_HOST_HOSTCODE_H
#define GPUOPT_LIB_HOST_HOSTCODE_H

#include "Signature.h"
#include "gpuopt/Dialect/ProgramOps.h"

namespace gpuopt::host {

/// What the stub's tables list, in their order.
struct Tables {
  llvm::SmallVector<mlir::BlockArgument> pointers;
  llvm::SmallVector<RangeOp> ranges;
  /// One launch of each kernel.
  llvm::SmallVector<mlir::gpu::LaunchFuncOp> kernels;
};

enum class Part : uint8_t {
  /// `gpuopt_describe` tells the runtime the requirements and the ranges.
  Describe,
  /// `gpuopt_compute` launches the kernels.
  Compute
};

mlir::FailureOr<std::string> emitHostCode(mlir::func::FuncOp function, const Signature &signature,
                                          const Tables &tables, Part part);

} // namespace gpuopt::host

#endif
