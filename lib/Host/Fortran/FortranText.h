// Fortran's rules for names and lines.

#ifndef GPUOPT_HOST_FORTRAN_FORTRANTEXT_H
#define GPUOPT_HOST_FORTRAN_FORTRANTEXT_H

#include "llvm/ADT/StringSet.h"

#include <string>

namespace gpuopt::bindings {

/// Hands out names that begin with a letter, are short enough, and differ in more than case.
class FortranScope {
public:
  /// `ending` survives when the name is cut.
  std::string declare(llvm::StringRef wish, llvm::StringRef ending = "");
  /// Takes the words of a list that is separated by spaces.
  void reserve(llvm::StringRef names);

private:
  llvm::StringSet<> taken;
};

/// Continues each line that is too long. Comments must be short enough as they are.
std::string continueLines(llvm::StringRef text);

} // namespace gpuopt::bindings

#endif
