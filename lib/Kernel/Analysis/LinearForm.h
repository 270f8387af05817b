// Sums of integers of any type, as the C writes its subscripts and their guards.
#ifndef GPUOPT_KERNEL_ANALYSIS_LINEARFORM_H
#define GPUOPT_KERNEL_ANALYSIS_LINEARFORM_H

#include "Launch.h"

#include "llvm/ADT/MapVector.h"

namespace gpuopt::kernel {

/// A constant plus multiples of signed values.
struct LinearForm {
  enum class Precision : uint8_t { exact, modulo32Bits };

  static LinearForm of(mlir::Value value, Precision precision = Precision::exact);
  /// Returns `*this + scale * other`.
  LinearForm plus(const LinearForm &other, int64_t scale = 1) const;
  /// Whether it equals `other + difference`.
  bool exceeds(const LinearForm &other, int64_t difference) const;
  /// Its only value, if that has the factor 1, and otherwise null.
  mlir::Value soleTerm() const;
  /// Builds it as an `index`.
  mlir::Value emit(mlir::ImplicitLocOpBuilder &builder) const;

  llvm::SmallMapVector<mlir::Value, int64_t, 2> terms;
  int64_t constant = 0;
};

} // namespace gpuopt::kernel

#endif
