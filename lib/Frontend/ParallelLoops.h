#ifndef GPUOPT_FRONTEND_PARALLELLOOPS_H
#define GPUOPT_FRONTEND_PARALLELLOOPS_H

#include "Emitter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace clang {
class OMPExecutableDirective;
} // namespace clang

namespace gpuopt::frontend {

/// Whether the last of `directives`, each of which lies in the one before, vouches that the
/// data-dependent writes of different iterations of `stmt` never collide. `loop` is its lowering.
bool isVouchedFor(const Stmt *stmt, mlir::scf::ForOp loop,
                  ArrayRef<const clang::OMPExecutableDirective *> directives,
                  const clang::ASTContext &ast);

} // namespace gpuopt::frontend

#endif
