// Sums of quasi-affine functions, each multiplied by a product of parameters.

#ifndef GPUOPT_LIB_RAISE_POLYNOMIAL_H
#define GPUOPT_LIB_RAISE_POLYNOMIAL_H

#include "Prologue.h"
#include "gpuopt/Support/Widths.h"

namespace gpuopt::raising {

struct Interval {
  /// The values of an integer type. Those of 64 bits stop at 2^62, so that tests cannot overflow.
  static Interval ofType(unsigned width, bool isUnsigned);

  int64_t least;
  int64_t greatest;
};

isl::set within(const isl::pw_aff &function, Interval interval);
/// Where `function` is a value of an integer type, to its very ends.
isl::set withinType(const isl::pw_aff &function, unsigned width, bool isUnsigned);
/// Where `0 <= function < size`, for a size that is a function of the parameters.
isl::set below(const isl::pw_aff &function, const isl::pw_aff &size);
bool usesIterators(const isl::pw_aff &function);
std::vector<std::string> usedParameters(const isl::pw_aff &function);
/// The value of a function that is written as a constant.
std::optional<int64_t> literalValue(const isl::pw_aff &function);
/// The greatest common divisor of all coefficients.
int64_t content(const isl::pw_aff &function);
/// The values that `function` takes on `where`.
isl::set image(const isl::pw_aff &function, const isl::set &where);
/// The extremes of one dimension of a set, as total functions of the parameters.
isl::pw_aff leastOf(const isl::set &set, unsigned dim = 0);
isl::pw_aff greatestOf(const isl::set &set, unsigned dim = 0);
bool isBounded(const isl::set &set);

/// `i * n + j` is `{n: i, 1: j}`.
struct Polynomial {
  explicit Polynomial(const isl::pw_aff &affine) : terms{{{}, affine}} {}

  isl::space domain() const { return terms.begin()->second.space().domain(); }
  bool isInvariant() const;
  std::optional<int64_t> literal() const;
  int64_t content() const;

  Polynomial operator+(const Polynomial &other) const;
  Polynomial operator-(const Polynomial &other) const { return *this + other.scaled(-1); }
  Polynomial scaled(int64_t factor) const;
  /// `divisor` divides the content.
  Polynomial divided(int64_t divisor) const;
  /// Fails unless one side is invariant.
  std::optional<Polynomial> times(const Polynomial &other, Prologue &prologue) const;
  /// Fails if a parameter multiplies an iterator.
  std::optional<isl::pw_aff> affine(Prologue &prologue) const;

  /// The empty monomial always has a term, and no other has a zero.
  std::map<Monomial, isl::pw_aff> terms;

private:
  void add(Monomial monomial, isl::pw_aff coefficient, Prologue &prologue);
};

} // namespace gpuopt::raising

#endif
