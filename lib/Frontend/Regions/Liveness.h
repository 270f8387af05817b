// Whether the value of a local variable can still be read, judged on the syntax.

#ifndef GPUOPT_FRONTEND_REGIONS_LIVENESS_H
#define GPUOPT_FRONTEND_REGIONS_LIVENESS_H

#include "../Emitter.h"

#include "clang/AST/ParentMap.h"

namespace gpuopt::frontend {

/// Whether `variable` is named anywhere in `stmt`, which may be null. Callees do not count.
bool names(const Stmt *stmt, const VarDecl *variable);

/// It sees no access through a pointer, so it holds only for variables that are not aliased.
class Liveness {
public:
  explicit Liveness(const FunctionDecl *function);

  bool isLiveAfter(const Stmt *stmt, const VarDecl *variable) const;
  /// Before the first of `run`, which are consecutive statements.
  bool isLiveBefore(ArrayRef<const Stmt *> run, const VarDecl *variable) const;

private:
  bool isLiveAtLanding(const VarDecl *variable) const;
  bool isLiveOnExit(const VarDecl *variable) const;
  bool isReadWithoutGoto(const Stmt *after, const VarDecl *variable) const;

  clang::ParentMap parents;
  /// The statements that control can reach from anywhere: labels, and handlers of exceptions.
  SmallVector<const Stmt *> landings;
  /// Those that may call the function again, and so see what it has left in a static variable.
  SmallVector<const Stmt *> callers;
  const Stmt *body;
};

} // namespace gpuopt::frontend

#endif
