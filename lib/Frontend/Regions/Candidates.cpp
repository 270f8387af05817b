#include "Candidates.h"

#include "Rewriting.h"

#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace gpuopt::frontend {

/// Whether `test` holds for `stmt` or a part of it, outside `skipped`.
static bool holds(const Stmt *stmt, llvm::function_ref<bool(const Stmt *)> test,
                  const Stmt *skipped = nullptr) {
  return stmt && stmt != skipped &&
         (test(stmt) || llvm::any_of(partsOf(stmt),
                                     [&](const Stmt *part) { return holds(part, test, skipped); }));
}

/// The label that `stmt` may jump to, or null.
static const Stmt *targetOf(const Stmt *stmt) {
  if (const auto *jump = dyn_cast<GotoStmt>(stmt))
    return jump->getLabel()->getStmt();
  const auto *address = dyn_cast<AddrLabelExpr>(stmt);
  return address ? address->getLabel()->getStmt() : nullptr;
}

static bool holdsCase(const Stmt *stmt) {
  return stmt && !isa<SwitchStmt>(stmt) &&
         (isa<SwitchCase>(stmt) || llvm::any_of(stmt->children(), holdsCase));
}

/// As in `return std::accumulate(...)`, whose loop cannot be replaced where it is written.
static bool returnsFromAlgorithm(const Stmt *stmt, const FunctionDecl *function) {
  QualType type = function->getReturnType();
  return isa<ReturnStmt>(stmt) && type->isArithmeticType() && !type->isEnumeralType() &&
         anyPartOf(stmt, [](const Stmt *part) {
           const auto *call = dyn_cast<CallExpr>(part);
           const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
           return callee && callee->hasBody() && isLibraryCode(callee) &&
                  Uses(callee->getDefinition()).hasLoop();
         });
}

std::optional<StringRef> obstacleTo(const Stmt *stmt, const FunctionDecl *function) {
  auto isInside = [&](const Stmt *label) {
    return holds(stmt, [&](const Stmt *part) { return part == label; });
  };
  Jumps jumps = returnsFromAlgorithm(stmt, function) ? Jumps() : jumpsOutOf(stmt);
  if (jumps.returns)
    return "it can end early, at a 'return'";
  if (jumps ||
      holds(stmt, [&](const Stmt *part) { return targetOf(part) && !isInside(targetOf(part)); }))
    return "it can end early, at a jump";
  bool hasLabel = holds(stmt, llvm::IsaPred<LabelStmt>);
  if (holdsCase(stmt) ||
      (hasLabel &&
       holds(
           function->getBody(),
           [&](const Stmt *part) { return targetOf(part) && isInside(targetOf(part)); }, stmt)))
    return "a jump leads into it";
  if (const auto *declarations = dyn_cast<DeclStmt>(stmt))
    for (const Decl *decl : declarations->decls())
      if (decl->getKind() != Decl::Var || !cast<VarDecl>(decl)->hasLocalStorage())
        return "it declares more than local variables";
  if (!textOf(stmt, function->getASTContext()))
    return "a macro makes it together with other code; let the macro make one whole statement";
  return std::nullopt;
}

static bool isElement(const Stmt *stmt) {
  const auto *call = dyn_cast<CallExpr>(stmt);
  return isa<ArraySubscriptExpr>(stmt) || (call && call->isGLValue() && call->getNumArgs());
}

static bool worksOnArray(const Stmt *stmt) {
  const auto *binary = dyn_cast<BinaryOperator>(stmt);
  const auto *unary = dyn_cast<UnaryOperator>(stmt);
  if ((binary && binary->isAssignmentOp()) || (unary && unary->isIncrementDecrementOp())) {
    const Expr *target = (binary ? binary->getLHS() : unary->getSubExpr())->IgnoreParens();
    return !target->getType()->isPointerType() &&
           (isa<UnaryOperator>(target) || holds(target, isElement));
  }
  // Integers and pointers in arrays tend to be sizes and tables, which the host needs anyway.
  if (isElement(stmt))
    return cast<Expr>(stmt)->getType()->isFloatingType() ||
           cast<Expr>(stmt)->getType()->isRecordType();
  const auto *call = dyn_cast<CallExpr>(stmt);
  return call && llvm::any_of(call->arguments(), [](const Expr *argument) {
           return argument->getType()->isPointerType();
         });
}

/// As a parameter of its own, such a pointer would overlap the array that it points into.
static bool derivesPointer(const Stmt *stmt) {
  const auto *binary = dyn_cast<BinaryOperator>(stmt);
  const auto *unary = dyn_cast<UnaryOperator>(stmt);
  return (binary && binary->isAdditiveOp() && binary->getType()->isPointerType()) ||
         (unary && unary->getOpcode() == UO_AddrOf && isElement(unary->getSubExpr()));
}

static bool declaresAggregate(const Stmt *stmt) {
  const auto *declarations = dyn_cast<DeclStmt>(stmt);
  return declarations && llvm::any_of(declarations->decls(), [](const Decl *decl) {
           QualType type = cast<ValueDecl>(decl)->getType();
           return type->isArrayType() || type->isRecordType();
         });
}

bool mayBeginRegion(const Stmt *stmt) {
  return mayEndRegion(stmt) || holds(stmt, derivesPointer) || declaresAggregate(stmt);
}

bool mayEndRegion(const Stmt *stmt) { return holds(stmt, worksOnArray); }

} // namespace gpuopt::frontend
