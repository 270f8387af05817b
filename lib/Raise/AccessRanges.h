#ifndef GPUOPT_RAISE_ACCESSRANGES_H
#define GPUOPT_RAISE_ACCESSRANGES_H

#include "Inspector.h"
#include "Views.h"

namespace gpuopt::raising {

/// Adds the `gpuopt.range` ops that cover the references to arrays. Returns the references whose
/// ranges are estimates.
llvm::SmallVector<UncertainAccess> stateRanges(Prologue &prologue, References &references,
                                               const UnorderedViews &unordered);

} // namespace gpuopt::raising

#endif
