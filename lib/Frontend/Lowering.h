#ifndef GPUOPT_FRONTEND_LOWERING_H
#define GPUOPT_FRONTEND_LOWERING_H

#include "Arithmetic.h"
#include "CountedLoop.h"
#include "Memory.h"
#include "Syntax.h"

#include "llvm/ADT/SetVector.h"

namespace clang {
class CXXForRangeStmt;
class OMPExecutableDirective;
} // namespace clang
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace gpuopt::frontend {

class Captures;
struct LoopHeader;
struct Region;

/// The name of a loop whose counter the user has not written.
inline constexpr StringRef unnamedCounter = "element";

struct Rotation;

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
    /// For the labels that lie ahead.
    llvm::SmallDenseMap<const clang::LabelDecl *, Value, 2> skipping;
    std::optional<Place> result, self;
    /// Those around the statement, the outermost first.
    SmallVector<const clang::OMPExecutableDirective *, 0> directives;
    /// In the library's code, the user's call, which stands for all its assignments.
    std::string libraryCall;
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
  void discard(const Expr *expr);
  Place place(const Expr *expr);
  Place convertedPlace(const clang::CastExpr *expr);
  Place addressOf(const Expr *expr);
  Place member(const clang::MemberExpr *expr);
  RValue structValue(const Expr *expr);
  RValue conversion(const clang::CastExpr *expr);
  Scalar unary(const clang::UnaryOperator *expr);
  RValue binary(const clang::BinaryOperator *expr);
  Place offsetPointer(const Place &pointer, Number offset, bool backwards);
  void checkArithmetic(QualType pointer);
  Value sizeOf(const clang::UnaryExprOrTypeTraitExpr *expr);
  RValue statementValue(const clang::StmtExpr *expr);

  // ExcessPrecision.cpp. Both give a `float`.
  Number inFloat(const Expr *expr);
  Number halfArithmetic(const Expr *expr);

  // Assignments.cpp. `changed` gets what is assigned.
  std::optional<Place> assignedPlace(const Expr *expr);
  Scalar increment(const clang::UnaryOperator *expr, Place *changed = nullptr);
  RValue assign(const Expr *lhs, const Expr *rhs, Place *changed = nullptr);
  RValue assignByCall(const clang::CallExpr *expr, Place *changed = nullptr);
  Scalar compoundAssign(const clang::CompoundAssignOperator *expr, Place *changed = nullptr);

  // TruthValues.cpp
  Value condition(const Expr *expr);
  Value comparison(const Binary &test);
  Value conjunction(Value first, llvm::function_ref<Value()> second);
  Place chosenPlace(const clang::ConditionalOperator *expr);

  // Calls.cpp
  RValue call(const clang::CallExpr *expr);
  RValue call(const clang::CallExpr *expr, const FunctionDecl *callee);
  std::optional<RValue> libraryCall(const clang::CallExpr *expr, const FunctionDecl *callee);
  const FunctionDecl *definitionOf(const FunctionDecl *callee);
  SmallVector<Number> libraryOperands(const clang::CallExpr *expr);
  Place extremePlace(const clang::CallExpr *expr);
  void callSinCos(const clang::CallExpr *expr);

  // Inlining.cpp
  RValue inlineCall(const clang::CallExpr *expr, const FunctionDecl *callee, const Expr *object);
  SmallVector<RValue> operandsFor(const FunctionDecl *callee, ArrayRef<const Expr *> arguments,
                                  bool isBackwards = false);
  RValue enter(const FunctionDecl *callee, ArrayRef<RValue> operands, const Expr *site,
               llvm::function_ref<RValue()> body);
  RValue runBody(const FunctionDecl *callee);
  RValue returnedValue(const Expr *expr);
  void functionBody(ArrayRef<const Stmt *> body);

  // Classes.cpp
  std::optional<RValue> classValue(const Expr *expr);
  Place self(QualType type);
  Place convertClass(Place object, const clang::CastExpr *cast);
  Place objectOf(const Expr *object, const clang::CXXMethodDecl *method);
  RValue initialValue(const Expr *init, QualType type);
  RValue construct(const clang::CXXConstructExpr *expr);
  RValue runConstructor(const clang::CXXConstructorDecl *constructor, bool startsAtZero);
  void checkNotKept(const RValue &value);
  RValue closure(const clang::LambdaExpr *expr);
  RValue withCaptures(const clang::CXXRecordDecl *lambda, bool isOwnVariable,
                      llvm::function_ref<RValue()> body);

  // FunctionPointers.cpp
  Place functionPlace(const FunctionDecl *target);
  RValue tableEntry(const clang::InitListExpr *table, const Expr *subscript);
  RValue indirectCall(const clang::CallExpr *expr);

  // Blocks.cpp
  RValue blockCall(const clang::CallExpr *expr, BlockCall kind);
  Place startOfBlock(const Expr *argument);
  Value countElements(Value bytes, QualType element, const std::string &text);
  bool mayWriteAhead(const Place &to, const Place &from);

  // Allocations.cpp
  /// Nothing unless this calls `malloc`, `calloc` or `free` where they can be lowered.
  std::optional<RValue> heapCall(const clang::CallExpr *expr, StringRef callee);
  RValue newOrDelete(const Expr *expr);
  Place allocate(StringRef name, Value bytes, bool isCleared);
  void release(const Expr *address);
  /// Lets the first cast of a pointer to new memory decide its type.
  Place typed(Place pointer, QualType pointee);

  // Checks.cpp
  /// Whether the statements end a branch in a failure, which this has then lowered.
  bool failure(ArrayRef<const Stmt *> stmts);
  void checkNoFailureBefore();
  /// Follows all else.
  void skipAfterFailures();

  // Statements.cpp
  void statement(const Stmt *stmt);
  void sequence(ArrayRef<const Stmt *> stmts);
  bool sequenceWithLabel(ArrayRef<const Stmt *> stmts);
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
  Value noneTaken(const Jumps &jumps);

  // Loops.cpp
  void forStatement(const clang::ForStmt *stmt);
  bool forInEitherDirection(const LoopSyntax &syntax);
  bool forUnderCondition(LoopSyntax syntax);
  void rangeFor(const clang::CXXForRangeStmt *stmt);
  void whileStatement(const clang::WhileStmt *stmt);
  bool whileWithInnerStep(const clang::WhileStmt *stmt, ArrayRef<const Stmt *> body);
  void anyLoop(const LoopSyntax &syntax);
  std::optional<CountedLoop> asCounted(const LoopSyntax &syntax) const;
  void loopBody(ArrayRef<const Stmt *> body);
  void whileLoop(const Expr *test, ArrayRef<const Stmt *> body, const Expr *step, bool testsFirst);
  void countedLoop(const LoopSyntax &syntax, const CountedLoop &loop);
  /// In Swaps.cpp. `loop` has a constant step, and `setCounter` takes a value of its index.
  void rotatingBody(const Rotation &rotation, mlir::scf::ForOp loop,
                    llvm::function_ref<void(Value)> setCounter);
  Scalar startLoop(const Stmt *init, const CountedLoop &loop);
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
  /// What pointers to functions point into.
  Object functions;
  /// Those whose constructors are running.
  SmallVector<const Object *> unfinishedObjects;
  /// The increments that have become the steps of the loops being lowered.
  SmallVector<const Expr *> loopSteps;
  bool hasCheckInLoop = false;
  SmallVector<const FunctionDecl *> callStack;
  /// The expression statement being lowered, and its `gpuopt.source`.
  const Expr *wholeStatement = nullptr;
  mlir::Operation *sourceMark = nullptr;
  int expressionDepth = 0, inlinedCalls = 0;
};

} // namespace gpuopt::frontend

#endif
