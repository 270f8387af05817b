// The tuning file, and the files that a pack's runner writes. docs/tuning.md gives the format.

#ifndef GPUOPT_LIB_TUNE_RESULTS_H
#define GPUOPT_LIB_TUNE_RESULTS_H

#include "gpuopt/Harness/Pack.h"
#include "gpuopt/Tune/TunedRecipe.h"
#include "llvm/Support/JSON.h"

namespace gpuopt::tuner {

struct Result {
  Settings settings;
  std::string status, message;
  /// As in `RecipeResult`. It is empty in results of the first release.
  std::string loaded;
  double medianMs = 0;
  bool checkedAtTimedSize = false;

  [[nodiscard]] bool passed() const { return status == "ok"; }
};

/// Results whose times can be compared.
struct Search {
  Identity identity;
  std::string target, gpu, arguments;
  std::vector<Result> results;

  [[nodiscard]] bool hasKeyOf(const Search &other) const;
  [[nodiscard]] bool isOnGpu(llvm::StringRef partOfName) const;
  [[nodiscard]] const Result *find(const Settings &settings) const;
  /// Those that passed and have the values of `fixed`, the fastest first.
  [[nodiscard]] std::vector<const Result *> ranking(const Settings &fixed = {}) const;
};

/// Whether `settings` has all the values of `fixed`.
bool agrees(const Settings &settings, const Settings &fixed);

/// The searches of a tuning file, the latest last.
llvm::Expected<std::vector<Search>> readTuningFile(llvm::StringRef path);
/// A search for each GPU that a runner's file names.
llvm::Expected<std::vector<Search>> readRunnerFile(llvm::StringRef path);

/// Adds to a tuning file, which is made if need be, and returns all its searches. A file that
/// cannot be read is left alone. A search that is added to becomes the latest.
llvm::Expected<std::vector<Search>> addToTuningFile(llvm::StringRef path,
                                                    llvm::ArrayRef<Search> additions);

} // namespace gpuopt::tuner

#endif
