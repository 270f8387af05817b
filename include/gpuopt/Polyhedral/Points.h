// Single points of a set, for examples.

#ifndef GPUOPT_POLYHEDRAL_POINTS_H
#define GPUOPT_POLYHEDRAL_POINTS_H

#include "gpuopt/Polyhedral/Isl.h"

namespace gpuopt::poly {

/// A point of `set`, with small coordinates and parameters if it has such a one.
isl::point smallPoint(const isl::set &set);

/// At most `count` points of a set whose parameters are fixed. The set may have no end.
std::vector<isl::point> somePoints(const isl::set &set, size_t count);

/// The values of a point's dimensions, or of its parameters.
llvm::SmallVector<isl::val> coordinates(const isl::point &point, isl_dim_type kind);

} // namespace gpuopt::poly

#endif
