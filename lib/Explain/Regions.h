// A function with host code is explained region by region, each on a call of its own.

#ifndef GPUOPT_LIB_EXPLAIN_REGIONS_H
#define GPUOPT_LIB_EXPLAIN_REGIONS_H

#include "gpuopt/Dialect/HostCodeOps.h"
#include "gpuopt/Explain/Explain.h"

namespace gpuopt::explain {

/// As `verifyArguments`, but a scalar of any region will do too.
llvm::Error verifyCall(const RecipeResult &recipe, const PackOptions &call);
/// Keeps the arguments that a `loneRegion` has.
PackOptions callOfRegion(const RecipeResult &region, PackOptions call);

std::vector<HostLoop> hostLoopsOf(HostCodeOp code);

/// Adds the report of one more region.
void merge(TargetReport &report, const TargetReport &region);

} // namespace gpuopt::explain

#endif
