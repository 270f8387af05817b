#ifndef GPUOPT_LIB_HOST_INSPECTORCODE_H
#define GPUOPT_LIB_HOST_INSPECTORCODE_H

#include "Signature.h"

namespace gpuopt::host {

/// The C function `gpuopt_inspector`, which takes the call and the scalar arguments. It must follow
/// runtime/gpuopt_inspector.h.
mlir::FailureOr<std::string> emitInspector(mlir::func::FuncOp inspector,
                                           const Signature &signature);

} // namespace gpuopt::host

#endif
