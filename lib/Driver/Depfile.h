// Rules in Make's syntax, as Make, Ninja and CMake read them.

#ifndef GPUOPT_LIB_DRIVER_DEPFILE_H
#define GPUOPT_LIB_DRIVER_DEPFILE_H

#include "gpuopt/Support/Outputs.h"

#include <string>
#include <vector>

namespace gpuopt {

struct Rule {
  /// Repeated inputs, and those that are no files, are not written.
  std::vector<std::string> outputs, inputs;
};

/// The paths after the colon of a rule whose target has no colon of its own.
std::vector<std::string> prerequisitesOf(llvm::StringRef rule);

llvm::Error addDepfile(Outputs &outputs, llvm::StringRef path, const Rule &rule);

} // namespace gpuopt

#endif
