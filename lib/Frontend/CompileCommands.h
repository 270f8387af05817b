#ifndef GPUOPT_LIB_FRONTEND_COMPILECOMMANDS_H
#define GPUOPT_LIB_FRONTEND_COMPILECOMMANDS_H

#include "CompilerFlags.h"
#include "gpuopt/Frontend/Import.h"

namespace gpuopt::frontend {

/// The flags that say what the source means: those of its command in the compilation database, if
/// there is one, and the given folders and macros, which take precedence. A flag whose meaning the
/// kernels cannot have is refused at `location`.
mlir::FailureOr<CompilerFlags> flagsOf(const ImportOptions &options, mlir::Location location);

/// The files that a compilation database has commands for.
mlir::FailureOr<std::vector<std::string>> filesOfDatabase(llvm::StringRef path,
                                                          mlir::Location location);

} // namespace gpuopt::frontend

#endif
