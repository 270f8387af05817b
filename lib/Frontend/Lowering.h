#ifndef GPUOPT_FRONTEND_LOWERING_H
#define GPUOPT_FRONTEND_LOWERING_H

#include "Arithmetic.h"
#include "CountedLoop.h"
#include "Memory.h"
#include "Syntax.h"

#include "llvm/ADT/SetVector.h"

namespace gpuopt::frontend {

class Captures;
struct LoopHeader;
struct Region;

/// Walks the body of one C function, and of those it calls, and builds its ops.
class Lowering {
public:
  Lowering(Emitter &b, const FunctionDecl *function, mlir::func::FuncOp target,
           Hindsight &hindsight);
  Lowering(Emitter &b, const Region &region, mlir::func::FuncOp target, Hindsight &hindsight);

  void run();
  void run(Region &region);
  /// The file-scope variables that became arguments.
  ArrayRef<const VarDecl *> externalVariables() const { return externals.getArrayRef(); }

private:
  /// Where jumps lead. A jump sets an `i1` variable, and code after it is guarded by that.
  struct Frame {
    const FunctionDecl *function = nullptr;
    Value broken, continued, returned;
    std::optional<Place> result;
    /// Whether assignments get a `gpuopt.source`. A helper that only computes a value is part of
    /// its caller's assignment.
    bool marksSources = true;
  };

  // Variables.cpp
  void bindParameters();
  void evaluateSizes(QualType type);
  Value invariantSize(const Expr *size);
  RValue arguments(const std::string &source, QualType type);
  Place variable(const VarDecl *decl);
  Place fileScopeVariable(const VarDecl *decl);
  void declare(const clang::Decl *decl);
  void bind(const VarDecl *decl, const RValue &value);
  void initialize(const Place &place, const Expr *init, const std::string &source);
  void fillWithZeros(const Place &place, const std::string &source);
  RValue zero(QualType type);
  RValue aggregate(const Expr *init, QualType type);

  // Expressions.cpp
  RValue value(const Expr *expr);
  Number number(const Expr *expr) { return {value(expr)[0].number, expr->getType()}; }
  Place pointer(const Expr *expr) { return value(expr)[0].pointer; }
  Place place(const Expr *expr);
  Place member(const clang::MemberExpr *expr);
  RValue structValue(const Expr *expr);
  RValue conversion(const clang::CastExpr *expr);
  Scalar unary(const clang::UnaryOperator *expr);
  Scalar increment(const clang::UnaryOperator *expr);
  RValue binary(const clang::BinaryOperator *expr);
  RValue assign(const Expr *lhs, const Expr *rhs);
  Scalar compoundAssign(const clang::CompoundAssignOperator *expr);
  Place offsetPointer(const Place &pointer, Number offset, bool backwards);
  Value sizeOf(const clang::UnaryExprOrTypeTraitExpr *expr);
  RValue statementValue(const clang::StmtExpr *expr);

  // Conditions.cpp
  Value condition(const Expr *expr);
  Value comparison(const clang::BinaryOperator *expr);
  Value conjunction(Value first, llvm::function_ref<Value()> second);
  Place chosenPlace(const clang::ConditionalOperator *expr);

  // Calls.cpp
  RValue call(const clang::CallExpr *expr);
  SmallVector<Number> libraryOperands(const clang::CallExpr *expr);
  Place extremePlace(const clang::CallExpr *expr);
  void callSinCos(const clang::CallExpr *expr);
  RValue inlineCall(const clang::CallExpr *expr, const FunctionDecl *callee);
  RValue returnedValue(const Expr *expr);
  void functionBody(ArrayRef<const Stmt *> body);

  // Statements.cpp
  void statement(const Stmt *stmt);
  void sequence(ArrayRef<const Stmt *> stmts);
  void expressionStatement(const Expr *expr);
  void ifStatement(const clang::IfStmt *stmt, ArrayRef<const Stmt *> rest);
  void switchStatement(const clang::SwitchStmt *stmt);
  void returnStatement(const clang::ReturnStmt *stmt);
  void branch(Value test, llvm::function_ref<void()> whenTrue,
              llvm::function_ref<void()> whenFalse = nullptr, const llvm::Twine &text = {});
  void markSource(const std::string &text);
  void markText(mlir::Operation *op, const llvm::Twine &text);
  Value newFlag(StringRef name, bool needed);
  void setFlag(Value flag, StringRef jump);
  static void dropIfUnread(Value flag);
  Value noneTaken(Jumps jumps);

  // Loops.cpp
  void forStatement(const clang::ForStmt *stmt);
  void loopBody(const Stmt *body);
  void whileLoop(const Expr *test, const Stmt *body, const Expr *step, bool testsFirst);
  void countedLoop(const clang::ForStmt *stmt, const CountedLoop &loop);
  Scalar startLoop(const clang::ForStmt *stmt, const CountedLoop &loop);
  std::optional<LoopHeader> headerOf(const CountedLoop &loop, const Scalar &start);

  Emitter &b;
  const FunctionDecl *function;
  Hindsight &hindsight;
  Uses uses;
  Prologue prologue;
  Memory memory;
  llvm::DenseMap<const VarDecl *, Place> variables;
  llvm::SetVector<const VarDecl *> externals;
  /// Null unless a region is being lowered.
  Captures *captures = nullptr;
  Frame frame;
  SmallVector<const FunctionDecl *> callStack;
  /// The expression statement being lowered, and its `gpuopt.source`.
  const Expr *wholeStatement = nullptr;
  mlir::Operation *sourceMark = nullptr;
  int expressionDepth = 0, inlinedCalls = 0;
};

} // namespace gpuopt::frontend

#endif
