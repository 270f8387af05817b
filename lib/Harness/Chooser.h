// Completes some scalar arguments to a problem of a wanted size that meets the kernels'
// assumptions.

#ifndef GPUOPT_HARNESS_CHOOSER_H
#define GPUOPT_HARNESS_CHOOSER_H

#include "Problems.h"

#include <random>

namespace gpuopt {

/// How the free integers of one problem are chosen.
struct Style {
  /// They grow until the work reaches `iterations`, or one reaches about `largest`.
  double iterations, largest;
  /// Multiples of a power of two, which select a kernel's fast path; otherwise odd.
  bool aligned = false;
  /// The integer that stays small, so that the others can span whole tiles.
  enum Thin : uint8_t { none, first, last } thin = none;
  bool signedReals = false, misaligned = false;
  /// How many elements of the longest array count as one iteration. Elements that are only made
  /// and compared cost less than those that are computed.
  double elementsPerIteration = 8;
};

class Chooser {
public:
  Chooser(const Subject &subject, unsigned seed);

  /// Returns an assumption that no choice satisfies, or null.
  RequireOp choose(const Scalars &given, const Style &style, Problem &problem);

  /// The same, but the free modes take their values for this `round`, and an integer stays small if
  /// it would leave a loop empty, as a radius can, or overrun an array of fixed size.
  RequireOp chooseVaried(const Scalars &given, const Style &style, size_t round, Problem &problem);

  /// The value that is nearest to `value` among those of an argument's type.
  [[nodiscard]] mlir::Attribute integer(unsigned index, int64_t value) const;
  double uniform(double low, double high) { return low + (high - low) * 0x1p-32 * random(); }

private:
  [[nodiscard]] int64_t integer(unsigned index) const {
    return llvm::cast<mlir::IntegerAttr>(values[index]).getValue().getSExtValue();
  }

  [[nodiscard]] llvm::SmallVector<RequireOp> violations() const;
  [[nodiscard]] std::vector<Extent> extents() const;
  [[nodiscard]] bool overrunsVariable() const;
  [[nodiscard]] double work(const Style &style) const;
  void chooseIntegers(const Style &style);
  int64_t proposeValue(unsigned index);
  void satisfyAssumptions(const Style &style);
  void describe(Problem &problem) const;

  const Subject &subject;
  std::mt19937 random;
  /// Those that the assumptions mention.
  llvm::SmallVector<int64_t> constants = {1, 2};
  Scalars values;
  llvm::SmallVector<unsigned> freeIntegers;
};

} // namespace gpuopt

#endif
