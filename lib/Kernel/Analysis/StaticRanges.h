// The ranges of integers that are known when compiling.
#ifndef GPUOPT_KERNEL_ANALYSIS_STATICRANGES_H
#define GPUOPT_KERNEL_ANALYSIS_STATICRANGES_H

#include "Launch.h"

namespace gpuopt::kernel {

/// The most blocks that one hardware launch has along x, y and z.
inline constexpr std::array<int64_t, 3> maxGrid = {INT32_MAX, 65535, 65535};

/// A closed interval, in which the ends of `int64_t` stand for infinity.
struct KnownRange {
  int64_t low = INT64_MIN;
  int64_t high = INT64_MAX;

  bool within(int64_t least, int64_t most) const { return low >= least && high <= most; }
  bool fits32Bits() const { return within(INT32_MIN, INT32_MAX); }
  KnownRange operator+(KnownRange other) const;
  KnownRange operator*(KnownRange other) const;
};

/// Arithmetic on `index` is taken not to overflow, and its unsigned divisions to have operands
/// that are not negative. No op may be erased while the analysis is in use.
class Ranges {
public:
  KnownRange of(mlir::Value value);

private:
  KnownRange ofArgument(mlir::BlockArgument argument);
  KnownRange ofResult(mlir::Operation *op);
  KnownRange ofDivision(mlir::Operation *op);

  llvm::DenseMap<mlir::Value, KnownRange> known;
};

} // namespace gpuopt::kernel

#endif
