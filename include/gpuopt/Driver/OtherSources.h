#ifndef GPUOPT_DRIVER_OTHERSOURCES_H
#define GPUOPT_DRIVER_OTHERSOURCES_H

#include "gpuopt/Driver/Workspace.h"

namespace llvm {
class Module;
} // namespace llvm

namespace gpuopt {

/// Links into `module` what it needs of the other files that Clang's `flags` name. Unless the
/// result `standsAlone`, the program links those files too, and keeps all that uses their static
/// data.
mlir::LogicalResult linkOtherSources(Workspace &workspace, llvm::Module &module,
                                     llvm::ArrayRef<std::string> flags, bool standsAlone);

} // namespace gpuopt

#endif
