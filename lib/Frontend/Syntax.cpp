#include "Syntax.h"

#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace gpuopt::frontend {

static const Expr *decayedArray(const Expr *expr) {
  const auto *cast = dyn_cast<ImplicitCastExpr>(expr->IgnoreParens());
  return cast && cast->getCastKind() == CK_ArrayToPointerDecay ? cast->getSubExpr() : nullptr;
}

static bool isLoop(const Stmt *stmt) {
  return isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(stmt);
}

void Uses::visitPlace(const Expr *expr, Variables &use) {
  expr = expr->IgnoreParens();
  const auto *member = dyn_cast<MemberExpr>(expr);
  const auto *element = dyn_cast<ArraySubscriptExpr>(expr);
  const auto *choice = dyn_cast<ConditionalOperator>(expr);
  if (const VarDecl *variable = variableOf(expr)) {
    use.insert(variable->getCanonicalDecl());
  } else if (member && !member->isArrow()) {
    visitPlace(member->getBase(), use);
  } else if (element && decayedArray(element->getBase())) {
    visitPlace(decayedArray(element->getBase()), use);
    visit(element->getIdx());
  } else if (choice) {
    visit(choice->getCond());
    visitPlace(choice->getTrueExpr(), use);
    visitPlace(choice->getFalseExpr(), use);
  } else {
    visit(expr);
  }
}

void Uses::visit(const Stmt *stmt) {
  if (!stmt || isa<UnaryExprOrTypeTraitExpr>(stmt))
    return;
  loops |= isLoop(stmt);
  if (const auto *cast = dyn_cast<CastExpr>(stmt)) {
    bool bindsConstReference = isa<ImplicitCastExpr>(cast) && cast->getCastKind() == CK_NoOp &&
                               cast->isGLValue() && cast->getType().isConstQualified();
    if (cast->getCastKind() == CK_LValueToRValue || cast->getCastKind() == CK_ToVoid ||
        bindsConstReference)
      return visitPlace(cast->getSubExpr(), read);
  }
  if (const auto *op = dyn_cast<BinaryOperator>(stmt); op && op->isAssignmentOp()) {
    visitPlace(op->getLHS(), assigned);
    return visit(op->getRHS());
  }
  if (const auto *op = dyn_cast<UnaryOperator>(stmt); op && op->isIncrementDecrementOp())
    return visitPlace(op->getSubExpr(), assigned);
  if (const auto *reference = dyn_cast<DeclRefExpr>(stmt)) {
    const auto *function = dyn_cast<FunctionDecl>(reference->getDecl());
    if (const VarDecl *variable = variableOf(reference))
      (variable->getType().isConstQualified() ? read : escaped)
          .insert(variable->getCanonicalDecl());
    else if (function && function->getDefinition() &&
             called.insert(function->getDefinition()).second)
      visit(function->getBody());
  }
  if (const auto *declarations = dyn_cast<DeclStmt>(stmt))
    for (const Decl *decl : declarations->decls())
      if (const auto *alias = dyn_cast<VarDecl>(decl);
          alias && alias->getType()->isReferenceType() && alias->hasInit())
        visitPlace(alias->getInit()->IgnoreImpCasts(), escaped);
  for (const Stmt *child : stmt->children())
    visit(child);
}

Jumps jumpsOutOf(const Stmt *stmt) {
  if (!stmt || isa<Expr>(stmt))
    return {};
  Jumps jumps{isa<BreakStmt>(stmt), isa<ContinueStmt>(stmt), isa<ReturnStmt>(stmt)};
  for (const Stmt *child : stmt->children()) {
    Jumps inner = jumpsOutOf(child);
    jumps.breaks |= inner.breaks && !isLoop(stmt) && !isa<SwitchStmt>(stmt);
    jumps.continues |= inner.continues && !isLoop(stmt);
    jumps.returns |= inner.returns;
  }
  return jumps;
}

bool alwaysJumps(const Stmt *stmt) {
  if (const auto *block = dyn_cast_if_present<CompoundStmt>(stmt))
    return llvm::any_of(block->body(), alwaysJumps);
  if (const auto *branch = dyn_cast_if_present<IfStmt>(stmt))
    return alwaysJumps(branch->getThen()) && alwaysJumps(branch->getElse());
  return llvm::isa_and_present<BreakStmt, ContinueStmt, ReturnStmt>(stmt);
}

SmallVector<const Expr *> operandsOf(BinaryOperatorKind op, const Expr *expr) {
  if (!expr)
    return {};
  const auto *binary = dyn_cast<BinaryOperator>(expr->IgnoreParens());
  if (!binary || binary->getOpcode() != op)
    return {expr->IgnoreParens()};
  SmallVector<const Expr *> operands = operandsOf(op, binary->getLHS());
  operands.append(operandsOf(op, binary->getRHS()));
  return operands;
}

const VarDecl *variableOf(const Expr *expr) {
  const auto *reference = dyn_cast<DeclRefExpr>(expr->IgnoreParens());
  return reference ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
}

std::string nameOf(const ParmVarDecl *parameter) {
  if (parameter->getName().empty())
    return "unnamed" + std::to_string(parameter->getFunctionScopeIndex());
  return parameter->getNameAsString();
}

bool isStructAssignment(const Stmt *stmt) {
  const auto *call = dyn_cast<CXXOperatorCallExpr>(stmt);
  return call && call->getOperator() == OO_Equal && call->getDirectCallee() &&
         call->getDirectCallee()->isTrivial();
}

} // namespace gpuopt::frontend
