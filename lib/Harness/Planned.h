// The steps of writing a pack that follow the choice of its problems.

#ifndef GPUOPT_HARNESS_PLANNED_H
#define GPUOPT_HARNESS_PLANNED_H

#include "Problems.h"

namespace gpuopt {

/// The inputs file that `options` name or imply. It is empty if there is none.
std::string findInputs(const Subject &subject, const PackOptions &options);

/// Writes the plan, the reference and the runner. `omitsRuns` is from `addWiderProblems`.
mlir::LogicalResult writePlanned(const Subject &subject, llvm::ArrayRef<Problem> problems,
                                 bool omitsRuns, const Identity &identity,
                                 llvm::ArrayRef<Variant> variants, llvm::StringRef folder,
                                 const PackOptions &options);

} // namespace gpuopt

#endif
