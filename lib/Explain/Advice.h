// Tries the remedies for a call's faults, and keeps those that compile and improve the counts.

#ifndef GPUOPT_LIB_EXPLAIN_ADVICE_H
#define GPUOPT_LIB_EXPLAIN_ADVICE_H

#include "Study.h"

namespace gpuopt::explain {

/// How the adviser tries things out. Both return a measured study, or null after a refusal.
struct Trials {
  /// The recipe, with more lines at its end.
  std::function<std::unique_ptr<Study>(llvm::StringRef lines)> extend;
  /// The function's automatic schedule, and its recipe.
  std::function<std::unique_ptr<Study>(std::string &recipe)> automate;
};

/// `study` has been described. Each piece of advice is for the recipe as those before it leave it,
/// so that they can all be followed.
std::vector<Advice> advise(std::unique_ptr<Study> study, const Trials &trials, Sources &sources);

} // namespace gpuopt::explain

#endif
