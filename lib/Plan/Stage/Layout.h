// How a buffer of constant size holds the part of an array that some accesses touch.

#ifndef GPUOPT_PLAN_STAGE_LAYOUT_H
#define GPUOPT_PLAN_STAGE_LAYOUT_H

#include "gpuopt/Plan/KernelShape.h"

namespace gpuopt {

/// The iterations that one filling of a buffer serves: those that agree in the first `depth`
/// indices, apart from the thread indices in `spanned`.
struct Lifetime {
  unsigned depth;
  llvm::SmallVector<unsigned> spanned;
};

/// One dimension of a buffer: `size` elements, `stride` apart along `arrayDim`.
struct BufferDigit {
  unsigned arrayDim;
  int64_t stride;
  int64_t size;
};

/// A *cell* is a point of the first `depth` indices followed by one value for each digit.
struct Layout {
  isl::space cellSpace() const { return poly::setSpace(lifetime.depth + digits.size()); }
  llvm::SmallVector<int64_t> shape() const;
  /// The number of elements, saturating.
  int64_t size() const;
  /// The element of the array that a cell holds.
  isl::pw_multi_aff element() const;
  /// The digits of a cell.
  isl::pw_multi_aff position() const;
  /// The cells that `accesses[at]` may touch.
  isl::set footprint(size_t at) const;
  /// The cells of every filling in `fillings`, a set of the first `depth` indices.
  isl::set allCells(const isl::set &fillings) const;
  /// Points `accesses[at]` at `buffer`, whose dimensions are the digits, or those in reverse.
  void redirect(size_t at, mlir::Value buffer, bool isReversed = false);

  Lifetime lifetime;
  llvm::SmallVector<Access> accesses;
  /// In the order of the array's memory, slowest first.
  llvm::SmallVector<BufferDigit> digits;
  /// For each dimension of the array, the subscript of digits 0, as a function of the indices.
  llvm::SmallVector<isl::pw_aff> offsets;
  /// For each access, its digits as functions of its statement's indices.
  llvm::SmallVector<llvm::SmallVector<isl::pw_aff>> positions;
};

/// A layout for `accesses`, which are to one array, if what they touch has a constant size.
std::optional<Layout> findLayout(llvm::ArrayRef<Access> accesses, const Lifetime &lifetime);

/// The number of loops around all of `accesses`.
unsigned commonDepth(llvm::ArrayRef<Access> accesses);

} // namespace gpuopt

#endif
