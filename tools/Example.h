#ifndef GPUOPT_TOOLS_EXAMPLE_H
#define GPUOPT_TOOLS_EXAMPLE_H

#include "llvm/ADT/StringRef.h"

namespace gpuopt {

/// A command line that `--help` and the man page show.
struct Example {
  llvm::StringRef purpose;
  llvm::StringRef line;
};

} // namespace gpuopt

#endif
