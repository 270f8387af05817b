#ifndef GPUOPT_EMIT_LAUNCHEMISSION_H
#define GPUOPT_EMIT_LAUNCHEMISSION_H

#include "Scope.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/IRMapping.h"

namespace gpuopt {

mlir::Value addSharedBuffer(mlir::gpu::LaunchOp launch, mlir::Location loc, llvm::StringRef name,
                            llvm::ArrayRef<int64_t> shape, mlir::Type element);

/// Emits the `gpu.launch` of a kernel, with its buffers, and leaves `builder` in its body. Returns
/// the scope there, in which the block and thread indices have values.
mlir::FailureOr<Scope> emitLaunch(mlir::OpBuilder &builder, const KernelShape &shape,
                                  const Scope &host, Domains &domains, mlir::IRMapping &buffers);

} // namespace gpuopt

#endif
