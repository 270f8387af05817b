#ifndef GPUOPT_HARNESS_SAMPLE_H
#define GPUOPT_HARNESS_SAMPLE_H

#include "gpuopt/Cost/SampleCall.h"
#include "gpuopt/Harness/Pack.h"

namespace gpuopt {

/// Completes `options.arguments` to sizes that fill a large GPU. With `wantsContents` it runs the
/// function's inputs file, if there is one. Failures are reported as diagnostics.
mlir::FailureOr<Sample> makeSample(const RecipeResult &recipe, const PackOptions &options,
                                   bool wantsContents);

} // namespace gpuopt

#endif
