// A variable that is named in any way that this does not know to be a read or an assignment has
// escaped. References to const are the exception, since most of them end with their call.

#include "Syntax.h"

#include "clang/AST/DeclTemplate.h"
#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace gpuopt::frontend {

static const Expr *decayedArray(const Expr *expr) {
  const auto *cast = dyn_cast<ImplicitCastExpr>(expr->IgnoreParens());
  return cast && cast->getCastKind() == CK_ArrayToPointerDecay ? cast->getSubExpr() : nullptr;
}

/// `argument` may be bound to a reference that outlives the expression.
void Uses::visitReferred(const Expr *argument) {
  if (!argument->isGLValue() || !argument->getType().isConstQualified())
    return visit(argument);
  argument = argument->IgnoreImpCasts();
  const VarDecl *variable = variableOf(argument);
  if (variable)
    read.insert(variable->getCanonicalDecl());
  // A reference in a loop's body ends before the counter steps.
  if (!variable ||
      llvm::none_of(steps, [&](const Expr *step) { return Uses(step).modifies(variable); }))
    visitPlace(argument, referred);
}

/// A function that is called by its name gets no pointer.
void Uses::visitTarget(const CallExpr *call) {
  loops |= blockCallOf(call, call->getDirectCallee()).has_value();
  if (const FunctionDecl *callee = functionOf(call->getCallee()))
    visitCallee(callee);
  else
    visit(call->getCallee());
}

/// A call whose result outlives the expression, and may refer to what is passed by reference.
void Uses::visitEscaping(const CallExpr *call) {
  visitTarget(call);
  for (const Expr *argument : call->arguments()) {
    // What an iterator gives refers to its array.
    if (asIteratorOperator(call))
      visit(argument);
    else
      visitReferred(argument);
  }
}

void Uses::visitCaptures(const LambdaExpr *lambda) {
  SmallVector<const FunctionDecl *> bodies = {lambda->getCallOperator()};
  if (const FunctionTemplateDecl *generic = lambda->getDependentCallOperator())
    bodies.assign(generic->spec_begin(), generic->spec_end());
  Uses inside(static_cast<const Stmt *>(nullptr));
  for (const FunctionDecl *body : bodies) {
    inside.visitBody(body);
    visitCallee(body);
  }
  for (auto [capture, init] : llvm::zip(lambda->captures(), lambda->capture_inits())) {
    const VarDecl *variable = init ? variableOf(init) : nullptr;
    if (!variable || capture.getCaptureKind() != LCK_ByRef || lambda->isInitCapture(&capture) ||
        inside.modifies(variable))
      visit(init);
    else if (llvm::none_of(steps, [&](const Expr *step) { return Uses(step).modifies(variable); }))
      referred.insert(variable->getCanonicalDecl());
    else
      read.insert(variable->getCanonicalDecl());
  }
}

/// Whether `stmt` is a call, a construction or a lambda, which this has then visited.
bool Uses::visitCall(const Stmt *stmt) {
  if (const auto *lambda = dyn_cast<LambdaExpr>(stmt)) {
    visitCaptures(lambda);
    return true;
  }
  if (const auto *construct = dyn_cast<CXXConstructExpr>(stmt)) {
    const CXXConstructorDecl *constructor = construct->getConstructor();
    visitCallee(constructor);
    bool mayRefer = !constructor->isTrivial() && holdsPointer(construct->getType()) &&
                    !actsAsPointer(construct->getType());
    for (const Expr *argument : construct->arguments()) {
      if (mayRefer)
        visitReferred(argument);
      else if (constructor->isTrivial())
        visitPlace(argument->IgnoreImpCasts(), read);
      else
        visit(argument);
    }
    return true;
  }
  const auto *call = dyn_cast<CallExpr>(stmt);
  if (!call)
    return false;
  if (holdsPointer(call->getType()) && !call->isGLValue() && !asIteratorOperator(call)) {
    visitEscaping(call);
    return true;
  }
  visitTarget(call);
  const CXXOperatorCallExpr *op = asIteratorOperator(call);
  bool moves = op && (op->isAssignmentOp() || asIncrement(op));
  for (const Expr *argument : call->arguments()) {
    if (moves && argument == call->getArg(0))
      visitPlace(argument, assigned);
    else
      visit(argument);
  }
  return true;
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

void Uses::visitBody(const FunctionDecl *definition) {
  if (const auto *constructor = dyn_cast<CXXConstructorDecl>(definition))
    for (const CXXCtorInitializer *init : constructor->inits())
      visitReferred(init->getInit());
  visit(definition->getBody());
}

void Uses::visitCallee(const Decl *decl) {
  const auto *function = dyn_cast<FunctionDecl>(decl);
  if (function && function->getDefinition() && called.insert(function->getDefinition()))
    visitBody(function->getDefinition());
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
  if (visitCall(stmt))
    return;
  if (const auto *list = dyn_cast<InitListExpr>(stmt); list && holdsPointer(list->getType()))
    for (const Expr *item : list->inits())
      if (item && item->isGLValue())
        visitReferred(item);
  if (const auto *member = dyn_cast<MemberExpr>(stmt))
    visitCallee(member->getMemberDecl());
  if (const auto *reference = dyn_cast<DeclRefExpr>(stmt)) {
    if (const VarDecl *variable = variableOf(reference))
      (variable->getType().isConstQualified() ? read : escaped)
          .insert(variable->getCanonicalDecl());
    if (const auto *function = dyn_cast<FunctionDecl>(reference->getDecl()))
      pointedTo.insert(function->getCanonicalDecl());
    visitCallee(reference->getDecl());
    visit(functionTableOf(reference));
    if (essence(reference) != reference)
      visitPlace(essence(reference), escaped);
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

} // namespace gpuopt::frontend
