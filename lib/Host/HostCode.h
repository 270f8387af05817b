// The body of the host function as two C functions. Each takes the call and the scalar arguments,
// and holds only the ops that it needs.

#ifndef GPUOPT_LIB_HOST_HOSTCODE_H
#define GPUOPT_LIB_HOST_HOSTCODE_H

#include "Signature.h"
#include "gpuopt/Dialect/ProgramOps.h"

namespace gpuopt::host {

struct Kernel {
  mlir::StringAttr symbol;
  /// One of its launches, or of those of the kernel whose twin it is.
  mlir::gpu::LaunchFuncOp launch;
};

/// What the stub's tables list, in their order.
struct Tables {
  llvm::SmallVector<mlir::BlockArgument> pointers;
  llvm::SmallVector<RangeOp> ranges;
  llvm::SmallVector<Kernel> kernels;
  /// Null if no range is an estimate.
  mlir::func::FuncOp inspector;
};

/// The operands whose accesses the kernel's twin tests for overlap.
llvm::SmallVector<mlir::Value> watchedPointers(mlir::gpu::LaunchFuncOp launch);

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
