#ifndef GPUOPT_FRONTEND_OPENMP_H
#define GPUOPT_FRONTEND_OPENMP_H

#include "Emitter.h"

#include "clang/Basic/OpenMPKinds.h"

namespace clang {
class OMPExecutableDirective;
} // namespace clang

namespace gpuopt::frontend {

/// The variables that the directive's clauses of these kinds name, or name parts of.
SmallVector<const VarDecl *> listedIn(const clang::OMPExecutableDirective *directive,
                                      ArrayRef<clang::OpenMPClauseKind> kinds);

/// Refuses the OpenMP directives in `function` that make it compute anything else than it does
/// without them.
void checkOpenMP(Emitter &b, const FunctionDecl *function);

} // namespace gpuopt::frontend

#endif
