#ifndef GPUOPT_FRONTEND_SYNTAX_H
#define GPUOPT_FRONTEND_SYNTAX_H

#include "Jumps.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"

// What can be told about a piece of C without lowering it.
namespace gpuopt::frontend {

/// How statements, and the functions they call, use variables.
class Uses {
public:
  explicit Uses(const Stmt *stmt) { visit(stmt); }
  explicit Uses(const FunctionDecl *definition) { visitBody(definition); }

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
  /// The functions to which pointers are made.
  ArrayRef<const FunctionDecl *> addressed() const { return pointedTo.getArrayRef(); }
  bool hasLoop() const { return loops; }

private:
  using Variables = llvm::SmallPtrSet<const VarDecl *, 8>;

  bool reads(const VarDecl *variable) const { return read.contains(variable->getCanonicalDecl()); }
  void visit(const Stmt *stmt);
  void visitCallee(const clang::Decl *decl);
  void visitTarget(const clang::CallExpr *call);
  void visitBody(const FunctionDecl *definition);
  bool visitCall(const Stmt *stmt);
  void visitCaptures(const clang::LambdaExpr *lambda);
  void visitReferred(const Expr *argument);
  void visitEscaping(const clang::CallExpr *call);
  void visitPlace(const Expr *expr, Variables &use);

  /// `referred` may have a reference to const, which a call has returned.
  Variables read, assigned, escaped, referred;
  /// What the headers of the loops around the visited statement step.
  SmallVector<const Expr *> steps;
  llvm::SmallSetVector<const FunctionDecl *, 4> called, pointedTo;
  bool loops = false;
};

/// An operator of C, or one of the library's iterators over an array, which act as pointers do.
struct Binary {
  clang::BinaryOperatorKind op;
  const Expr *lhs, *rhs;
};
struct Increment {
  const Expr *operand;
  bool isDecrement, isPostfix;
};

std::optional<Binary> asBinary(const Expr *expr);
std::optional<Increment> asIncrement(const Expr *expr);
const clang::CXXOperatorCallExpr *asIteratorOperator(const Stmt *stmt);
bool actsAsPointer(QualType type);
bool holdsPointer(QualType type);

enum class BlockCall : uint8_t { Copy, Move, Set };
/// Which of `memcpy`, `memmove` and `memset` this calls, if any.
std::optional<BlockCall> blockCallOf(const clang::CallExpr *call, const FunctionDecl *callee);
/// Whether a system header defines the function.
bool isLibraryCode(const FunctionDecl *function);
/// The function that `expr` names or takes the address of, or null.
const FunctionDecl *functionOf(const Expr *expr);
/// The entries of a constant array of pointers to functions, if `expr` is one.
const clang::InitListExpr *functionTableOf(const Expr *expr);

/// Skips the nodes that change neither a value nor a place.
const Expr *essence(const Expr *expr);
/// `do ... while (0)` is none.
bool isLoop(const Stmt *stmt);
/// Whether `test` holds for `stmt`, which may be null, or for anything in it.
bool anyPartOf(const Stmt *stmt, llvm::function_ref<bool(const Stmt *)> test);
bool mentionsThis(const Stmt *stmt);
/// What running `stmt` may run: its children, with what Clang keeps elsewhere. Some may be null.
SmallVector<const Stmt *> partsOf(const Stmt *stmt);
/// The operands of nested uses of `op`, from left to right. None for a null `expr`.
SmallVector<const Expr *> operandsOf(clang::BinaryOperatorKind op, const Expr *expr);
/// The variable that `expr` is, apart from parentheses, or null.
const VarDecl *variableOf(const Expr *expr);
/// Makes one up for a parameter without a name.
std::string nameOf(const clang::ParmVarDecl *parameter);
/// The type in which callers pass it, which an old-style definition promotes.
QualType passedType(const clang::ParmVarDecl *parameter);
/// C++ writes the assignment of a plain struct as a call.
bool isStructAssignment(const Stmt *stmt);

} // namespace gpuopt::frontend

#endif
