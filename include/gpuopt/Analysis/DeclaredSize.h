// C ignores the first size of an array parameter, so data may lead an access beyond it.

#ifndef GPUOPT_ANALYSIS_DECLAREDSIZE_H
#define GPUOPT_ANALYSIS_DECLAREDSIZE_H

#include "gpuopt/Analysis/Access.h"

namespace gpuopt {

/// Whether the array has such a size, and only data limits the first subscript. The stub tests all
/// other subscripts against it.
bool mayPassDeclaredSize(const Access &access);

} // namespace gpuopt

#endif
