// How control leaves a statement.

#ifndef GPUOPT_FRONTEND_JUMPS_H
#define GPUOPT_FRONTEND_JUMPS_H

#include "Emitter.h"

namespace gpuopt::frontend {

/// The ways other than its end.
struct Jumps {
  bool breaks = false, continues = false, returns = false;
  /// The labels outside it that its `goto`s name.
  SmallVector<const clang::LabelDecl *, 0> labels = {};

  explicit operator bool() const { return breaks || continues || returns || !labels.empty(); }
};

Jumps jumpsOutOf(ArrayRef<const Stmt *> stmts);
/// True only if the end of `stmt` is certainly not reached.
bool alwaysJumps(const Stmt *stmt);
/// The statement that certainly ends these in `abort`, `exit`, `throw` or the like, or null.
const Stmt *failureIn(ArrayRef<const Stmt *> stmts);

} // namespace gpuopt::frontend

#endif
