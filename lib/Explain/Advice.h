// Finds what makes a call slow, and keeps the remedies that compile and improve the counts.

#ifndef GPUOPT_LIB_EXPLAIN_ADVICE_H
#define GPUOPT_LIB_EXPLAIN_ADVICE_H

#include "Outline.h"

namespace gpuopt::explain {

/// How the adviser tries things out. Both return nothing if the compiler refuses.
struct Trials {
  /// Measures the recipe with more lines at its end, and with `assembles` its registers too.
  std::function<std::optional<TargetReport>(llvm::StringRef lines, bool assembles)> extend;
  /// Measures the function's automatic schedule, and gives its recipe.
  std::function<std::optional<TargetReport>(std::string &recipe)> automate;
};

std::vector<Advice> advise(const TargetReport &report, const Outline &outline,
                           const Trials &trials);

} // namespace gpuopt::explain

#endif
