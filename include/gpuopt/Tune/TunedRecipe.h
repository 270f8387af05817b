// A recipe as the tuner sees it, and the use of a tuning file to give its tunables their values.

#ifndef GPUOPT_TUNE_TUNEDRECIPE_H
#define GPUOPT_TUNE_TUNEDRECIPE_H

#include "gpuopt/Driver/Build.h"

#include <map>

namespace gpuopt {

/// Values by the name of their tunable, spelt as `--set` takes them.
using Settings = std::map<std::string, std::string>;

struct TunedRecipe {
  /// Where the tuner's own failures are reported.
  mlir::Location location;
  std::string path;
  std::vector<std::string> clangFlags;
  /// What `--set` gives.
  Settings fixed;
  std::string tuningPath;
  /// If not empty, part of the name of the GPU whose results are meant.
  std::string gpuName;
  /// Runs the recipe with `clangFlags` and `fixed`, and drops what it prints.
  std::function<mlir::FailureOr<RecipeResult>(const TunableHooks &)> run;
};

/// Returns hooks that give the tunables the best values that the tuning file has for the recipe.
mlir::FailureOr<TunableHooks> useTuning(const TunedRecipe &recipe,
                                        llvm::ArrayRef<TargetAttr> targets);

} // namespace gpuopt

#endif
