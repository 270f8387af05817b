#include "Syntax.h"

#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenMP.h"

using namespace clang;

namespace gpuopt::frontend {

static const Expr *decayedArray(const Expr *expr) {
  const auto *cast = dyn_cast<ImplicitCastExpr>(expr->IgnoreParens());
  return cast && cast->getCastKind() == CK_ArrayToPointerDecay ? cast->getSubExpr() : nullptr;
}

static bool isLoop(const Stmt *stmt) {
  return isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(stmt);
}

SmallVector<const Stmt *> partsOf(const Stmt *stmt) {
  if (const auto *argument = dyn_cast<CXXDefaultArgExpr>(stmt))
    return {argument->getExpr()};
  if (const auto *init = dyn_cast<CXXDefaultInitExpr>(stmt))
    return {init->getExpr()};
  if (const auto *directive = dyn_cast<OMPExecutableDirective>(stmt))
    return {directive->hasAssociatedStmt() ? directive->getRawStmt() : nullptr};
  SmallVector<const Stmt *> parts(stmt->children());
  if (const auto *list = dyn_cast<InitListExpr>(stmt))
    parts.push_back(list->getArrayFiller());
  return parts;
}

/// A call whose result outlives the expression, and may refer to what is passed by reference.
void Uses::visitEscaping(const CallExpr *call) {
  visit(call->getCallee());
  for (const Expr *argument : call->arguments()) {
    if (!argument->isGLValue() || !argument->getType().isConstQualified()) {
      visit(argument);
      continue;
    }
    argument = argument->IgnoreImpCasts();
    const VarDecl *variable = variableOf(argument);
    if (variable)
      read.insert(variable->getCanonicalDecl());
    // A reference in a loop's body ends before the counter steps.
    if (!variable ||
        llvm::none_of(steps, [&](const Expr *step) { return Uses(step).modifies(variable); }))
      visitPlace(argument, referred);
  }
}

void Uses::visitPlace(const Expr *expr, Variables &use) {
  expr = expr->IgnoreParens();
  const auto *member = dyn_cast<MemberExpr>(expr);
  const auto *element = dyn_cast<ArraySubscriptExpr>(expr);
  const auto *choice = dyn_cast<ConditionalOperator>(expr);
  if (const VarDecl *variable = variableOf(expr)) {
    use.insert(variable->getCanonicalDecl());
  } else if (isa<CallExpr>(expr) && expr->isGLValue() && (&use == &escaped || &use == &referred)) {
    visitEscaping(cast<CallExpr>(expr));
  } else if (member && !member->isArrow()) {
    visitPlace(member->getBase(), use);
  } else if (element && decayedArray(element->getBase())) {
    visitPlace(decayedArray(element->getBase()), use);
    visit(element->getIdx());
  } else if (choice) {
    visit(choice->getCond());
    for (const Expr *arm : {choice->getTrueExpr(), choice->getFalseExpr()})
      visitPlace(arm->isGLValue() ? arm->IgnoreImpCasts() : arm, use);
  } else {
    visit(expr);
  }
}

void Uses::visitCallee(const Decl *decl) {
  const auto *function = dyn_cast<FunctionDecl>(decl);
  if (function && function->getDefinition() && called.insert(function->getDefinition()))
    visit(function->getBody());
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
  if (const auto *op = dyn_cast<UnaryOperator>(stmt);
      op && op->getOpcode() == UO_AddrOf &&
      isa<CallExpr, ConditionalOperator>(op->getSubExpr()->IgnoreParens()))
    return visitPlace(op->getSubExpr(), escaped);
  if (const auto *call = dyn_cast<CallExpr>(stmt); call && call->getType()->isPointerType())
    return visitEscaping(call);
  if (const auto *member = dyn_cast<MemberExpr>(stmt))
    visitCallee(member->getMemberDecl());
  if (const auto *reference = dyn_cast<DeclRefExpr>(stmt)) {
    if (const VarDecl *variable = variableOf(reference))
      (variable->getType().isConstQualified() ? read : escaped)
          .insert(variable->getCanonicalDecl());
    visitCallee(reference->getDecl());
  }
  if (const auto *declarations = dyn_cast<DeclStmt>(stmt))
    for (const Decl *decl : declarations->decls())
      if (const auto *alias = dyn_cast<VarDecl>(decl);
          alias && alias->getType()->isReferenceType() && alias->hasInit())
        visitPlace(alias->getInit()->IgnoreImpCasts(), escaped);
  const auto *loop = dyn_cast<ForStmt>(stmt);
  for (const Stmt *child : partsOf(stmt)) {
    bool isBody = loop && child == loop->getBody();
    if (isBody)
      steps.push_back(loop->getInc());
    visit(child);
    if (isBody)
      steps.pop_back();
  }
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
