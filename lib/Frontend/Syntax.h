#ifndef GPUOPT_FRONTEND_SYNTAX_H
#define GPUOPT_FRONTEND_SYNTAX_H

#include "Emitter.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"

// What can be told about a piece of C without lowering it.
namespace gpuopt::frontend {

/// How statements, and the functions they call, use variables.
class Uses {
public:
  explicit Uses(const Stmt *stmt) { visit(stmt); }
  explicit Uses(const FunctionDecl *definition) { visit(definition->getBody()); }

  bool mentions(const VarDecl *variable) const {
    return reads(variable) || modifies(variable) || referred.contains(variable->getCanonicalDecl());
  }
  /// An initialiser is no modification.
  bool modifies(const VarDecl *variable) const {
    return assigned.contains(variable->getCanonicalDecl()) || escapes(variable);
  }
  /// Whether a pointer or reference is made that may write it, or see it change.
  bool escapes(const VarDecl *variable) const {
    variable = variable->getCanonicalDecl();
    return escaped.contains(variable) ||
           (referred.contains(variable) && assigned.contains(variable));
  }
  bool calls(const FunctionDecl *definition) const { return called.contains(definition); }
  /// The definitions of the functions that are called, directly or not.
  ArrayRef<const FunctionDecl *> callees() const { return called.getArrayRef(); }
  bool hasLoop() const { return loops; }

private:
  using Variables = llvm::SmallPtrSet<const VarDecl *, 8>;

  bool reads(const VarDecl *variable) const { return read.contains(variable->getCanonicalDecl()); }
  void visit(const Stmt *stmt);
  void visitCallee(const clang::Decl *decl);
  void visitEscaping(const clang::CallExpr *call);
  void visitPlace(const Expr *expr, Variables &use);

  /// `referred` may have a reference to const, which a call has returned.
  Variables read, assigned, escaped, referred;
  /// What the headers of the loops around the visited statement step.
  SmallVector<const Expr *> steps;
  llvm::SmallSetVector<const FunctionDecl *, 4> called;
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

/// What running `stmt` may run: its children, with what Clang keeps elsewhere. Some may be null.
SmallVector<const Stmt *> partsOf(const Stmt *stmt);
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
