#ifndef GPUOPT_DRIVER_HOSTPROGRAM_H
#define GPUOPT_DRIVER_HOSTPROGRAM_H

#include "gpuopt/Dialect/HostCodeOps.h"
#include "gpuopt/Driver/Workspace.h"
#include "gpuopt/Host/Stub.h"

namespace gpuopt {

/// Compiles the user's file, with calls of the regions' stubs, into `object`. For a library, that
/// holds only the function, as `originalSymbol`, and `stub` gets the variables that it shares.
mlir::LogicalResult compileHostCode(Workspace &workspace, HostCodeOp code, Stub &stub,
                                    llvm::StringRef object, bool standsAlone);

} // namespace gpuopt

#endif
