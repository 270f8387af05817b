#ifndef GPUOPT_POLYHEDRAL_EFFORT_H
#define GPUOPT_POLYHEDRAL_EFFORT_H

#include "gpuopt/Polyhedral/Isl.h"

namespace gpuopt::poly {

/// The greatest number of divisions in a piece of `set`.
int mostDivisions(const isl::set &set);

/// Whether a piece of `set` has three divisions, of which two make no regular step.
bool hasIrregularRemainders(const isl::set &set);

/// A superset of `set` that keeps only those divisions that make regular steps.
isl::set withRegularSteps(const isl::set &set);

/// Whether a piece of `set` has so many divisions that isl's time on it grows steeply.
bool hasManyDivisions(const isl::set &set);

/// `set`, or a linear superset if it has many. It is for uses that a superset only makes worse.
isl::set affordable(const isl::set &set);

/// Stops `work` if isl needs more than a moment for it. The effort is counted in steps, so it is
/// the same on every machine.
void runIfQuick(llvm::function_ref<void()> work);

/// The result of `question`, if that is quick. It is for answers that only make code better.
template <typename Question>
auto ifQuick(Question question) {
  std::optional<decltype(question())> answer;
  runIfQuick([&] { answer = question(); });
  return answer;
}

} // namespace gpuopt::poly

#endif
