// Bounds on a kernel's indices that the host computes before the launch.
#ifndef GPUOPT_KERNEL_ANALYSIS_INTERVALS_H
#define GPUOPT_KERNEL_ANALYSIS_INTERVALS_H

#include "HoistingBuilder.h"
#include "StaticRanges.h"

#include "llvm/ADT/MapVector.h"

namespace gpuopt::kernel {

/// Every interval on the way to an index is checked to fit 32 bits, so the host's own 64-bit
/// arithmetic overflows only after a check has failed.
class Intervals {
public:
  explicit Intervals(mlir::gpu::LaunchOp launch) : launch(launch), host(launch) {}

  /// Returns whether an index fits 32 bits whenever `condition()` holds.
  bool fits(mlir::Value index) { return of(index).has_value(); }

  /// Whether an index fits because the operands of its op do, so that 32 bits can compute it.
  bool followsFromOperands(mlir::Value index) const { return derived.contains(index); }

  /// Builds the host's test for all indices that have been asked about.
  mlir::Value condition();

private:
  /// A host value, which may be null, plus a constant.
  struct Bound {
    mlir::Value value;
    int64_t constant = 0;
  };
  struct Interval {
    Bound low;
    Bound high;
    /// It is only as tight as the type of some data, so a test of it would fail for no reason.
    bool fromData = false;
  };

  std::optional<Interval> of(mlir::Value index);
  std::optional<Interval> ofArgument(mlir::BlockArgument argument);
  std::optional<Interval> ofOp(mlir::Operation *op, llvm::ArrayRef<Interval> operands);
  std::optional<Interval> ofDivision(mlir::Operation *op, Interval lhs, Interval rhs);
  void check(Interval interval);

  mlir::Value materialize(Bound bound);
  Bound add(Bound a, Bound b);
  Bound multiply(Bound a, Bound b);
  Bound extreme(Bound a, Bound b, bool greatest);
  Interval multiply(Interval a, Interval b);

  mlir::gpu::LaunchOp launch;
  Emitter host;
  Ranges ranges;
  llvm::DenseMap<mlir::Value, std::optional<Interval>> known;
  llvm::DenseSet<mlir::Value> derived;
  /// For each host value in a bound, the most extreme constant added to it.
  llvm::MapVector<mlir::Value, int64_t> lows;
  llvm::MapVector<mlir::Value, int64_t> highs;
};

} // namespace gpuopt::kernel

#endif
