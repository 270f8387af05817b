#ifndef GPUOPT_LIB_FRONTEND_COMPILECOMMANDS_H
#define GPUOPT_LIB_FRONTEND_COMPILECOMMANDS_H

#include "gpuopt/Frontend/Import.h"

namespace gpuopt::frontend {

/// Adds to `flags` those that say what the source means, from its command in the compilation
/// database. Folders and macros that are in `flags` already take precedence. A flag whose meaning
/// the kernels cannot have is refused at `location`.
mlir::LogicalResult addCompileCommand(std::vector<std::string> &flags, const ImportOptions &options,
                                      mlir::Location location);

} // namespace gpuopt::frontend

#endif
