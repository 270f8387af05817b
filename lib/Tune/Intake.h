// Takes in what runners have measured, and sums it up.

#ifndef GPUOPT_LIB_TUNE_INTAKE_H
#define GPUOPT_LIB_TUNE_INTAKE_H

#include "Results.h"

namespace gpuopt::tuner {

/// The files that the runner of a pack writes unless it is told otherwise.
std::vector<std::string> resultFilesIn(llvm::StringRef folder);
llvm::Expected<std::vector<Search>> readRunnerFiles(llvm::ArrayRef<std::string> files);

/// Prints the fastest variants. If none has passed, reports that and returns false.
bool printBest(const Search &search, const TunedRecipe &recipe);

} // namespace gpuopt::tuner

#endif
