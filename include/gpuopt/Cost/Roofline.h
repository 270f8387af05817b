// What a chip makes of a kernel's counts: how many blocks it holds, and the least time it needs.

#ifndef GPUOPT_COST_ROOFLINE_H
#define GPUOPT_COST_ROOFLINE_H

#include "gpuopt/Chips/Chips.h"
#include "gpuopt/Cost/Counts.h"

namespace gpuopt::cost {

/// What one multiprocessor holds at once.
struct Occupancy {
  int64_t blocks = 0, warps = 0, maxWarps = 1;
  enum Limit : uint8_t { threads, blockSlots, registers, sharedMemory } limit = threads;

  [[nodiscard]] double share() const { return static_cast<double>(warps) / maxWarps; }
};

/// `registers` are those of a thread, or 0 if they are unknown.
Occupancy occupancyOf(const KernelTotals &kernel, TargetAttr target, int64_t registers = 0);

/// Where a kernel lies under a product's peaks.
struct Roofline {
  Roofline(const KernelTotals &kernel, const Product &product);

  /// Bytes and operations a second, the latter for the kernel's mix of precisions.
  double bandwidth, peak;
  /// Operations for each byte of DRAM traffic, and for each byte requested.
  double intensity, requestedIntensity;
  double leastSeconds;

  [[nodiscard]] double ridge() const { return peak / bandwidth; }
  [[nodiscard]] bool isMemoryBound() const { return intensity < ridge(); }
};

} // namespace gpuopt::cost

#endif
