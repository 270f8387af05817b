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

/// Whether Clang's flags make plain `char` unsigned. The last that says so counts.
template <typename Flags>
bool hasUnsignedChar(const Flags &flags) {
  bool isUnsigned = false;
  for (llvm::StringRef flag : flags)
    if (flag.starts_with("-f") && flag.ends_with("signed-char"))
      isUnsigned = flag != "-fsigned-char";
  return isUnsigned;
}

} // namespace gpuopt

#endif
