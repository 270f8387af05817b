// Operations on the dimensions of sets and functions.

#ifndef GPUOPT_ANALYSIS_DIMENSIONS_H
#define GPUOPT_ANALYSIS_DIMENSIONS_H

#include "gpuopt/Polyhedral/Isl.h"

namespace gpuopt {

/// The first `count` dimensions of `space`, as functions on it.
llvm::SmallVector<isl::pw_aff> leadingDims(const isl::space &space, unsigned count);
/// `function` with only its first `count` results.
isl::pw_multi_aff leadingResults(const isl::pw_multi_aff &function, unsigned count);
/// A function of the first dimensions of `space`, as a function on all of it.
isl::pw_aff widen(const isl::pw_aff &function, const isl::space &space);
/// `set` with free dimensions appended, up to `rank`.
isl::set widen(const isl::set &set, unsigned rank);
/// Lets the dimensions `dims` take any value.
isl::set eliminate(isl::set set, llvm::ArrayRef<unsigned> dims);
/// The part of `set` where dimension `dim` lies in `[0, extent)`.
isl::set confine(const isl::set &set, unsigned dim, int64_t extent);
/// A convex superset with linear constraints only.
isl::set linearHull(const isl::set &set);

/// A total function that agrees with `function` where that is defined.
isl::pw_multi_aff extended(const isl::pw_multi_aff &function);
/// `function`, and `value` where that is not defined.
isl::pw_aff orElse(const isl::pw_aff &function, int64_t value);

bool involvesDim(const isl::pw_multi_aff &function, unsigned dim);
bool involvesDims(const isl::pw_multi_aff &function, unsigned first, unsigned count);
bool involvesDims(const isl::set &set, unsigned first, unsigned count);
bool involvesParameter(const isl::set &set, llvm::StringRef name);

} // namespace gpuopt

#endif
