#include "Candidates.h"

#include "Rewriting.h"

#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace gpuopt::frontend {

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

/// The pointer from which `decl` is a `restrict` one at a distance that is no constant, or null.
static const VarDecl *restrictedFrom(const Decl *decl) {
  const auto *variable = dyn_cast<VarDecl>(decl);
  if (!variable || !variable->getType().isRestrictQualified() || !variable->hasInit())
    return nullptr;
  bool isMoved = false;
  const Expr *start = variable->getInit()->IgnoreParenImpCasts();
  for (const BinaryOperator *sum; (sum = dyn_cast<BinaryOperator>(start)) && sum->isAdditiveOp();
       start = sum->getLHS()->IgnoreParenImpCasts())
    isMoved |= !sum->getRHS()->isEvaluatable(decl->getASTContext());
  return isMoved ? variableOf(start) : nullptr;
}

bool splitsArray(const Stmt *stmt, const FunctionDecl *function) {
  auto arraysOf = [](const Stmt *one) {
    const auto *group = dyn_cast<DeclStmt>(one);
    return group ? llvm::map_to_vector<2>(group->decls(), restrictedFrom)
                 : SmallVector<const VarDecl *, 2>();
  };
  return llvm::any_of(arraysOf(stmt), [&](const VarDecl *array) {
    ptrdiff_t parts = 0;
    for (const Stmt *other : array ? partsOf(function->getBody()) : SmallVector<const Stmt *>())
      parts += llvm::count(arraysOf(other), array);
    return parts > 1;
  });
}

bool isAlgorithm(const FunctionDecl *function) {
  return !isa<CXXMethodDecl>(function) && function->isTemplateInstantiation() &&
         function->getNumParams() >= 2 && actsAsPointer(function->getParamDecl(0)->getType());
}

static bool locatesErrno(const Stmt *stmt) {
  const auto *call = dyn_cast<CallExpr>(stmt);
  const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  return callee && callee->getIdentifier() && callee->getName() == "__errno_location";
}

static bool clearsErrno(const Stmt *stmt) {
  const auto *store = dyn_cast<BinaryOperator>(stmt);
  const auto *value = store && store->getOpcode() == BO_Assign
                          ? dyn_cast<IntegerLiteral>(store->getRHS()->IgnoreParenImpCasts())
                          : nullptr;
  return value && value->getValue().isZero() && anyPartOf(store->getLHS(), locatesErrno);
}

/// Whether `stmt` stands between `errno = 0` and the next use of `errno`.
static bool isWatchedByErrno(const Stmt *stmt, const FunctionDecl *function) {
  bool isClearing = false, isClear = false, isWatched = false;
  return anyPartOf(function->getBody(), [&](const Stmt *part) {
    if (part == stmt)
      isWatched = isClear;
    isClearing |= clearsErrno(part);
    if (!locatesErrno(part))
      return false;
    isClear = std::exchange(isClearing, false);
    return std::exchange(isWatched, false) && !isClear;
  });
}

std::optional<StringRef> obstacleTo(const Stmt *stmt, const FunctionDecl *function) {
  auto isInside = [&](const Stmt *other) {
    return anyPartOf(stmt, [&](const Stmt *part) { return part == other; });
  };
  Jumps jumps = returnsFromAlgorithm(stmt, function) ? Jumps() : jumpsOutOf(stmt);
  if (jumps.returns)
    return "it can end early, at a 'return'";
  if (jumps || anyPartOf(stmt, [&](const Stmt *part) {
        return targetOf(part) && !isInside(targetOf(part));
      }))
    return "it can end early, at a jump";
  auto entersFromOutside = [&](const Stmt *part) {
    return targetOf(part) && isInside(targetOf(part)) && !isInside(part);
  };
  if (holdsCase(stmt) || (anyPartOf(stmt, llvm::IsaPred<LabelStmt>) &&
                          anyPartOf(function->getBody(), entersFromOutside)))
    return "a jump leads into it";
  if (const auto *declarations = dyn_cast<DeclStmt>(stmt))
    for (const Decl *decl : declarations->decls())
      if (decl->getKind() != Decl::Var || !cast<VarDecl>(decl)->hasLocalStorage())
        return "it declares more than local variables";
  if (splitsArray(stmt, function))
    return "it divides an array";
  if (anyPartOf(stmt, llvm::IsaPred<CallExpr>) && isWatchedByErrno(stmt, function))
    return "the function reads 'errno' after its calls, which a GPU does not set; test the results";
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
           (isa<UnaryOperator>(target) || anyPartOf(target, isElement));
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
  return mayEndRegion(stmt) || anyPartOf(stmt, derivesPointer) || declaresAggregate(stmt);
}

bool mayEndRegion(const Stmt *stmt) { return anyPartOf(stmt, worksOnArray); }

} // namespace gpuopt::frontend
