// Sets, taken apart into their linear constraints.

#ifndef GPUOPT_PLAN_CONSTRAINTS_H
#define GPUOPT_PLAN_CONSTRAINTS_H

#include "gpuopt/Polyhedral/Isl.h"

namespace gpuopt {

/// Functions that are not negative on the convex set `piece`, and together describe it. An
/// equality gives two. Existential variables must have a known value.
llvm::SmallVector<isl::aff> constraintsOf(const isl::basic_set &piece);

/// Where `constraint` is not negative.
isl::set holds(const isl::aff &constraint);

/// A convex superset of `set` whose existential variables all have a known value.
isl::basic_set hullOf(const isl::set &set);

/// A window of constant size, whose place depends on other dimensions.
struct Box {
  isl::pw_aff offset;
  int64_t size;
};

/// The smallest box around the last dimension of `set`. Its offset is a function of the others.
/// Where divisions make that costly to find, it is the box of a linear superset.
std::optional<Box> findBox(const isl::set &set);

/// Whether the others bound the last dimension of `set` from above, or else from below.
bool hasEnd(const isl::set &set, bool isUpper);

/// The least value of the last dimension of `set`, as a function of the others.
std::optional<isl::pw_aff> findMinimum(const isl::set &set);

/// That value if it needs no division, and otherwise a lower bound whose cases depend on the
/// parameters alone.
std::optional<isl::pw_aff> findPlainLowerBound(const isl::set &set);

/// A function on `space` that ignores its last dimension, as a function of the others.
isl::pw_aff withoutLastDim(const isl::pw_aff &function);

} // namespace gpuopt

#endif
