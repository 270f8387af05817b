#ifndef GPUOPT_POLYHEDRAL_EFFORT_H
#define GPUOPT_POLYHEDRAL_EFFORT_H

#include "gpuopt/Polyhedral/Isl.h"

namespace gpuopt::poly {

/// The result of `question`, unless isl needs more than a moment for it. It is for answers that
/// only make code faster. The effort is counted in steps, so it is the same on every machine.
std::optional<isl::set> ifQuick(llvm::function_ref<isl::set()> question);

} // namespace gpuopt::poly

#endif
