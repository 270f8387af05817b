// Which files a recipe loads may depend on its tunables, so each result has a digest of its own. To
// judge it, the recipe is run with the result's values.

#ifndef GPUOPT_LIB_TUNE_CURRENCY_H
#define GPUOPT_LIB_TUNE_CURRENCY_H

#include "Results.h"
#include "Space.h"

namespace gpuopt::tuner {

/// Gives the tunables these values.
TunableHooks hooksFor(Settings settings);

class Currency {
public:
  Currency(const TunedRecipe &recipe, const Sample &sample)
      : recipe(recipe), isCurrent{{"", true}, {sample.result.loaded, true}} {}

  /// Drops the results that were measured with other contents of the loaded files, and returns
  /// whether there were any.
  bool dropStale(Search &search);

private:
  const TunedRecipe &recipe;
  /// By digest. Variants with one digest read the same files, so one run judges them all.
  std::map<std::string, bool> isCurrent;
};

} // namespace gpuopt::tuner

#endif
