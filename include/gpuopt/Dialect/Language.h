#ifndef GPUOPT_DIALECT_LANGUAGE_H
#define GPUOPT_DIALECT_LANGUAGE_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"

namespace gpuopt {

/// Whether a source file is C++ and not C. The front end, the stub and the reference must agree.
inline bool isCxxSource(llvm::StringRef path) {
  return llvm::is_contained({".cpp", ".cc", ".cxx", ".C", ".c++", ".cu", ".hpp", ".hh"},
                            llvm::sys::path::extension(path));
}

} // namespace gpuopt

#endif
