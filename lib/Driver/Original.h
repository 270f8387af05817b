// The user's own function, compiled by Clang, for calls whose assumptions fail.

#ifndef GPUOPT_LIB_DRIVER_ORIGINAL_H
#define GPUOPT_LIB_DRIVER_ORIGINAL_H

#include "gpuopt/Driver/Workspace.h"
#include "gpuopt/Host/Stub.h"

namespace gpuopt {

/// Writes an object that defines `originalSymbol`, hidden. Of the rest of the source it keeps what
/// that function needs, all local but for the variables that it shares with the stub.
mlir::LogicalResult compileOriginal(Workspace &workspace, const Stub &stub, llvm::StringRef object,
                                    bool standsAlone);

/// The source and the headers that `compileOriginal` has read, if it has run.
std::vector<std::string> filesOfOriginal(const Workspace &workspace, const Stub &stub);

} // namespace gpuopt

#endif
