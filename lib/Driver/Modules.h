// The Python and Fortran modules of a library.

#ifndef GPUOPT_LIB_DRIVER_MODULES_H
#define GPUOPT_LIB_DRIVER_MODULES_H

#include "gpuopt/Driver/Build.h"

namespace gpuopt {

struct TextFile {
  std::string name, text;
};

/// Those that `options` asks for. `function` is the lowered one, which `stub` was made from.
mlir::FailureOr<std::vector<TextFile>> emitModules(mlir::func::FuncOp function, const Stub &stub,
                                                   const LibraryOptions &options);

} // namespace gpuopt

#endif
