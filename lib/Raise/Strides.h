// Reads a flat subscript such as `i * n + j` as one subscript for each stride.

#ifndef GPUOPT_LIB_RAISE_STRIDES_H
#define GPUOPT_LIB_RAISE_STRIDES_H

#include "References.h"

namespace gpuopt::raising {

/// The monomials that multiply iterators, and then the empty one. Long ones come first, and among
/// equals those of outer loops.
std::vector<Monomial> stridesOf(const Reference &reference);

/// The length of the rows that references such as `a[p * n + j]` and `a[q * n + j]` run along,
/// although no loop steps from row to row.
std::optional<Monomial> findRowLength(Prologue &prologue, llvm::ArrayRef<Reference *> references);

struct Dimension {
  /// The stride in elements is `factor * monomial`.
  Monomial monomial;
  int64_t factor = 1;
  /// The ratio of the stride before to this one. It means nothing unless the strides nest.
  isl::pw_aff size;
};

/// How to read `a[i * n + n - h + j]`, where `j < h` may or may not hold.
enum class Carry : uint8_t {
  /// As `a[i + 1][j - h]`.
  rows,
  /// As `a[i][n - h + j]`.
  ifNeeded
};

class Strides {
public:
  /// Each of `references` uses some or all of `monomials`.
  Strides(Prologue &prologue, llvm::ArrayRef<Monomial> monomials,
          llvm::ArrayRef<Reference *> references);

  std::vector<isl::pw_aff> subscriptsOf(const Reference &reference, Carry carry) const;

  llvm::SmallVector<Dimension> dims;
  /// Whether each stride is a multiple of the next.
  bool nest = true;

private:
  std::vector<isl::pw_aff> distribute(const Reference &reference) const;
  int64_t findCarry(const isl::pw_aff &subscript, const isl::pw_aff &size, const isl::set &where,
                    Carry carry) const;

  Prologue &prologue;
  llvm::DenseMap<const Reference *, std::vector<isl::pw_aff>> distributed;
};

} // namespace gpuopt::raising

#endif
