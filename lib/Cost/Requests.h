// What one warp's request costs the memory that serves it.

#ifndef GPUOPT_LIB_COST_REQUESTS_H
#define GPUOPT_LIB_COST_REQUESTS_H

#include "gpuopt/Cost/Counts.h"

namespace gpuopt::cost {

struct WarpRequest {
  /// For each lane. At least one is active.
  llvm::ArrayRef<int64_t> offsets;
  llvm::ArrayRef<uint8_t> isActive;
  /// What each lane moves.
  int64_t bytes;
};

/// The ideal is the fewest sectors that hold as many distinct bytes.
Traffic countSectors(const WarpRequest &request);

/// The ideal is the count without bank conflicts. With `sharesPhases`, lanes that take the same
/// wide value in pairs are served twice as many at a time, as in NVIDIA's loads.
Traffic countWavefronts(const WarpRequest &request, bool sharesPhases);

/// Constant memory serves one address at a time.
Traffic countAddresses(const WarpRequest &request);

} // namespace gpuopt::cost

#endif
