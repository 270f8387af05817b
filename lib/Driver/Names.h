// The library exports the user's function and file-scope variables, whose names the C library may
// have too.

#ifndef GPUOPT_LIB_DRIVER_NAMES_H
#define GPUOPT_LIB_DRIVER_NAMES_H

#include "gpuopt/Driver/Workspace.h"
#include "gpuopt/Host/Stub.h"

namespace llvm {
class Module;
} // namespace llvm

namespace gpuopt {

/// Refuses the names by which the library, the driver or the program would reach the wrong thing.
/// `source` is the user's file, as Clang has compiled it.
mlir::LogicalResult checkNames(const Workspace &workspace, const Stub &stub,
                               const llvm::Module &source);

/// For the shared library. A variable such as `gamma` gets a symbol version, by which the loader
/// passes over libm's function, and still finds the program's own variable, which has no version.
std::string versionScript(const Stub &stub);

} // namespace gpuopt

#endif
