#ifndef GPUOPT_FRONTEND_RUNCLANG_H
#define GPUOPT_FRONTEND_RUNCLANG_H

#include "llvm/ADT/ArrayRef.h"

namespace gpuopt {

/// Does what the program `clang` does with this command line, and returns whether that succeeded.
/// It changes LLVM's global options and frees nothing, so it is for a process that then ends.
bool runClang(llvm::ArrayRef<const char *> commandLine);

} // namespace gpuopt

#endif
