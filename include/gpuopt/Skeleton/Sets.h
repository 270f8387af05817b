// Operations on the dimensions of sets and functions that the skeletons share.

#ifndef GPUOPT_SKELETON_SETS_H
#define GPUOPT_SKELETON_SETS_H

#include "gpuopt/Analysis/Access.h"
#include "gpuopt/Analysis/Dimensions.h"

namespace gpuopt::skeleton {

/// Lets `count` dimensions, from `first` on, take any value.
isl::set release(const isl::set &set, unsigned first, unsigned count = 1);
/// `function`, with its inputs taken from the dimensions of `space` from `first` on.
isl::pw_aff placed(const isl::pw_aff &function, const isl::space &space, unsigned first);
/// `set`, moved by `distances` along the dimensions from `first` on.
isl::set moved(const isl::set &set, unsigned first, llvm::ArrayRef<int64_t> distances);

/// The subscripts of `access` as a function of the indices of the loops around it, where it runs.
isl::pw_multi_aff subscriptsByIndices(const Access &access);

/// The factor of dimension `level` in `formula`, if that is whole, and else 0.
int64_t factorIn(const isl::aff &formula, unsigned level);
/// Orders the dimensions that `element` depends on from the one that moves it furthest: by the
/// subscript that they are in, and within one by their factors.
std::pair<size_t, int64_t> placeInMemory(const isl::pw_multi_aff &element, unsigned level);

/// How many values dimension `dim` spans at most, whatever the first `fixed` dimensions are, if a
/// constant limits that.
std::optional<int64_t> widthOf(const isl::set &set, unsigned fixed, unsigned dim);

/// The least and the greatest value of a dimension, which are 0 and -1 where there is none.
struct Span {
  isl::pw_aff first, last;
};
/// As functions of the first `fixed` dimensions.
Span spanOf(const isl::set &set, unsigned fixed, unsigned dim);

} // namespace gpuopt::skeleton

#endif
