#ifndef GPUOPT_DRIVER_ARCHIVE_H
#define GPUOPT_DRIVER_ARCHIVE_H

#include "llvm/Support/Error.h"

namespace gpuopt {

/// Writes a static library that holds the ELF file `object`, with its hidden symbols made local.
llvm::Error archiveExports(llvm::StringRef object, llvm::StringRef archive);
/// Gives the ELF file `object` with the runtime's hidden symbols made local, and the user's kept.
llvm::Expected<std::string> localizeRuntime(llvm::StringRef object);

} // namespace gpuopt

#endif
