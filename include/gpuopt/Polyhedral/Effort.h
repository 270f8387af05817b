#ifndef GPUOPT_POLYHEDRAL_EFFORT_H
#define GPUOPT_POLYHEDRAL_EFFORT_H

#include "gpuopt/Polyhedral/Isl.h"

namespace gpuopt::poly {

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
