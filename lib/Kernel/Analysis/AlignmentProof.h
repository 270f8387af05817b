// Proves accesses aligned, or finds what the host must check for them to be.
#ifndef GPUOPT_KERNEL_ANALYSIS_ALIGNMENTPROOF_H
#define GPUOPT_KERNEL_ANALYSIS_ALIGNMENTPROOF_H

#include "IndexAlgebra.h"
#include "MemoryAccess.h"

#include "llvm/ADT/MapVector.h"

namespace gpuopt::kernel {

/// The widest access, in bytes.
inline constexpr int64_t maxWidth = 16;

class Alignment {
public:
  /// What may be left to the host.
  enum class Trust : uint8_t { nothing, pointers, strides };

  explicit Alignment(mlir::gpu::LaunchOp launch) : launch(launch), algebra(launch) {}

  /// Returns whether the address of an access is a multiple of `width`, and if so keeps the
  /// assumptions that this takes.
  bool assume(const Access &access, int64_t width, Trust trust);

  size_t numAssumptions() const { return pointers.size() + multiples.size(); }
  bool checksStrides() const { return !multiples.empty(); }

  /// Makes a version of the launch require all that has been assumed.
  void requireIn(mlir::gpu::LaunchOp version);

private:
  /// The largest power of two, up to `maxWidth`, that is known to divide a value.
  int64_t factorOf(mlir::Value value);
  int64_t factorOf(const Polynomial &polynomial);

  mlir::gpu::LaunchOp launch;
  IndexAlgebra algebra;
  llvm::DenseMap<mlir::Value, int64_t> factors;
  /// For the base of an offset: the host's multipliers in it.
  llvm::DenseMap<mlir::Value, llvm::SmallVector<Polynomial>> multipliers;
  llvm::MapVector<mlir::Value, int64_t> pointers;
  std::map<Polynomial, int64_t> multiples;
};

} // namespace gpuopt::kernel

#endif
