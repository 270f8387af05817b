// Stored IR names its C file by an absolute path, since the library falls back on the original.

#ifndef GPUOPT_DRIVER_MOVEDSOURCE_H
#define GPUOPT_DRIVER_MOVEDSOURCE_H

#include "mlir/IR/BuiltinOps.h"

namespace gpuopt {

/// Where a function's C file or a folder of its headers is gone, looks for it near `path`, which
/// the module was read from. Fails if the C file is not there either.
mlir::LogicalResult followMovedSource(mlir::ModuleOp module, llvm::StringRef path);

} // namespace gpuopt

#endif
