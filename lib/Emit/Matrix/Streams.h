#ifndef GPUOPT_EMIT_MATRIX_STREAMS_H
#define GPUOPT_EMIT_MATRIX_STREAMS_H

#include "Matrix/Site.h"

namespace gpuopt::matrix {

/// Adds a product that streams to `sums`, for this iteration of the loop around it.
Values emitStreamStep(Site &site, Domains &domains, const Values &sums);

} // namespace gpuopt::matrix

#endif
