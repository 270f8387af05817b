#ifndef GPUOPT_EMIT_LAUNCHEMISSION_H
#define GPUOPT_EMIT_LAUNCHEMISSION_H

#include "Scope.h"
#include "mlir/IR/IRMapping.h"

namespace gpuopt {

/// Emits the `gpu.launch` of a kernel, with its buffers, and leaves `builder` in its body. Returns
/// the scope there, in which the block and thread indices have values.
mlir::FailureOr<Scope> emitLaunch(mlir::OpBuilder &builder, const KernelShape &shape,
                                  const Scope &host, Domains &domains, mlir::IRMapping &buffers);

} // namespace gpuopt

#endif
