#ifndef GPUOPT_FRONTEND_SYNTAX_H
#define GPUOPT_FRONTEND_SYNTAX_H

#include "Emitter.h"

#include "llvm/ADT/SmallPtrSet.h"

// What can be told about a piece of C without lowering it.
namespace gpuopt::frontend {

/// How statements, and the functions they call, use variables.
class Uses {
public:
  explicit Uses(const Stmt *stmt) { visit(stmt); }
  explicit Uses(const FunctionDecl *definition) { visit(definition->getBody()); }

  bool mentions(const VarDecl *variable) const { return reads(variable) || modifies(variable); }
  /// An initialiser is no modification.
  bool modifies(const VarDecl *variable) const {
    return assigned.contains(variable->getCanonicalDecl()) || escapes(variable);
  }
  /// Whether a pointer or reference that may write it is made.
  bool escapes(const VarDecl *variable) const {
    return escaped.contains(variable->getCanonicalDecl());
  }
  bool calls(const FunctionDecl *definition) const { return called.contains(definition); }
  bool hasLoop() const { return loops; }

private:
  using Variables = llvm::SmallPtrSet<const VarDecl *, 8>;

  bool reads(const VarDecl *variable) const { return read.contains(variable->getCanonicalDecl()); }
  void visit(const Stmt *stmt);
  void visitPlace(const Expr *expr, Variables &use);

  Variables read, assigned, escaped;
  llvm::SmallPtrSet<const FunctionDecl *, 4> called;
  bool loops = false;
};

/// The ways in which control can leave a statement other than by its end.
struct Jumps {
  bool breaks = false, continues = false, returns = false;

  explicit operator bool() const { return breaks || continues || returns; }
};

Jumps jumpsOutOf(const Stmt *stmt);
/// True only if the end of `stmt` is certainly not reached.
bool alwaysJumps(const Stmt *stmt);

/// The operands of nested uses of `op`, from left to right. None for a null `expr`.
SmallVector<const Expr *> operandsOf(clang::BinaryOperatorKind op, const Expr *expr);
/// The variable that `expr` is, apart from parentheses, or null.
const VarDecl *variableOf(const Expr *expr);
/// Makes one up for a parameter without a name.
std::string nameOf(const clang::ParmVarDecl *parameter);
/// C++ writes the assignment of a plain struct as a call.
bool isStructAssignment(const Stmt *stmt);

} // namespace gpuopt::frontend

#endif
