// Reads whose indirect subscripts follow from the counters and the arguments alone.

#ifndef GPUOPT_SKELETON_COMPUTEDREADS_H
#define GPUOPT_SKELETON_COMPUTEDREADS_H

#include "gpuopt/Analysis/Access.h"

namespace gpuopt::skeleton {

/// The ops of the statement that compute those subscripts, in their order.
std::optional<llvm::SmallVector<mlir::Operation *>> subscriptOpsOf(const Access &read);

/// Affine functions that together decide the element, the slowest in memory first. Like the affine
/// `subscripts` and the statement's `counters`, they are on any coordinates.
std::optional<isl::pw_multi_aff> formsBehind(const Access &read,
                                             const isl::pw_multi_aff &subscripts,
                                             const isl::pw_multi_aff &counters);

} // namespace gpuopt::skeleton

#endif
