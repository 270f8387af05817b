#ifndef GPUOPT_FRONTEND_OPENMP_H
#define GPUOPT_FRONTEND_OPENMP_H

#include "Emitter.h"

namespace gpuopt::frontend {

/// Refuses the OpenMP directives in `function` that make it compute anything else than it does
/// without them.
void checkOpenMP(Emitter &b, const FunctionDecl *function);

} // namespace gpuopt::frontend

#endif
