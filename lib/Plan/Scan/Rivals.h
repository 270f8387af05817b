// Counters that append to one array, as those of a partition do from its two ends. Their scans are
// right only if they fill different elements, which the kernel tests at its end.

#ifndef GPUOPT_PLAN_SCAN_RIVALS_H
#define GPUOPT_PLAN_SCAN_RIVALS_H

#include "Scans.h"
#include "gpuopt/Analysis/Recurrences.h"

namespace gpuopt {

struct AppendingCounter {
  /// Its position among the scan's recurrences.
  size_t position;
  llvm::StringRef name;
  Appends appends;
};

using Rivals = std::array<AppendingCounter, 2>;

/// Adds the pairs of counters that may meet.
mlir::LogicalResult findRivals(const Scan &scan, llvm::ArrayRef<Recurrence> recurrences,
                               std::vector<Rivals> &rivals);

/// Raises an alarm if the two have met. `valueOf` loads a counter from before or after the scan.
void testApart(mlir::ImplicitLocOpBuilder &b, const Rivals &rivals,
               llvm::function_ref<mlir::Value(size_t position, bool isAfter)> valueOf);

} // namespace gpuopt

#endif
