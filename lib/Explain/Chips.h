// The nominal peaks of each target, and how many blocks its multiprocessors hold.

#ifndef GPUOPT_LIB_EXPLAIN_CHIPS_H
#define GPUOPT_LIB_EXPLAIN_CHIPS_H

#include "gpuopt/Explain/Report.h"

namespace gpuopt::explain {

/// A target without figures of its own gets those of a near relative, which `isOwn` tells.
Chip chipOf(TargetAttr target, bool &isOwn);

/// Registers set no limit where they are unknown.
Occupancy occupancyOf(const KernelReport &kernel, TargetAttr target);

} // namespace gpuopt::explain

#endif
