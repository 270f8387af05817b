// One walk over a function tells, for each expression, whether its context may keep the address or
// the pointer that it gives. A callee keeps what its own walk says of its parameter.

#include "Aliases.h"

#include "../Syntax.h"

#include "clang/AST/Attr.h"
#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace gpuopt::frontend {

bool Aliases::isAliased(const VarDecl *variable) {
  const auto *function = dyn_cast<FunctionDecl>(variable->getDeclContext());
  return !function || variable->hasExternalStorage() || variable->hasAttr<CleanupAttr>() ||
         keptIn(function).addresses.contains(variable);
}

const Aliases::Kept &Aliases::keptIn(const FunctionDecl *definition) {
  auto [entry, isNew] = functions.try_emplace(definition);
  if (isNew) {
    if (const auto *constructor = dyn_cast<CXXConstructorDecl>(definition))
      for (const CXXCtorInitializer *initializer : constructor->inits())
        visit(initializer->getInit(), /*isKept=*/true, entry->second);
    visit(definition->getBody(), /*isKept=*/false, entry->second);
    entry->second.isComplete = true;
  }
  return entry->second;
}

bool Aliases::mayKeep(const FunctionDecl *callee, unsigned position) {
  if (!callee)
    return true;
  // These keep nothing, but for what their result refers to. `scanf` gets another name in glibc.
  bool isStream = callee->getOverloadedOperator() == OO_LessLess ||
                  callee->getOverloadedOperator() == OO_GreaterGreater;
  if (callee->getBuiltinID() ||
      (isStream && callee->getEnclosingNamespaceContext()->isStdNamespace()))
    return false;
  const FunctionDecl *definition = callee->getDefinition();
  const auto *method = dyn_cast<CXXMethodDecl>(callee);
  if (!definition || !definition->getBody() || definition->isWeak() ||
      (method && method->isVirtual()) || position >= definition->getNumParams())
    return true;
  const ParmVarDecl *parameter = definition->getParamDecl(position);
  const Kept &kept = keptIn(definition);
  return !kept.isComplete || kept.addresses.contains(parameter) ||
         (!parameter->getType()->isReferenceType() && kept.values.contains(parameter));
}

static bool isStdChoice(const FunctionDecl *callee) {
  return callee && callee->isInStdNamespace() && callee->getIdentifier() &&
         llvm::is_contained({"min", "max", "clamp", "swap"}, callee->getName());
}

/// Adds the variables that the glvalue `place` may be.
static void keepValues(const Expr *place, llvm::SmallPtrSetImpl<const VarDecl *> &values) {
  place = place->IgnoreParenImpCasts();
  if (const VarDecl *variable = variableOf(place))
    values.insert(variable);
  else if (isa<AbstractConditionalOperator, BinaryOperator>(place))
    for (const Stmt *part : place->children())
      keepValues(cast<Expr>(part), values);
}

/// `isKept` is about the address of a glvalue, and about the value of anything else.
void Aliases::visit(const Stmt *stmt, bool isKept, Kept &kept) {
  if (!stmt)
    return;
  const auto *expr = dyn_cast<Expr>(stmt);
  const auto *conversion = dyn_cast<CastExpr>(stmt);
  const auto *unary = dyn_cast<UnaryOperator>(stmt);
  const auto *binary = dyn_cast<BinaryOperator>(stmt);
  if (isa<DeclRefExpr>(stmt)) {
    if (const VarDecl *variable = variableOf(expr); variable && isKept)
      kept.addresses.insert(variable);
  } else if (conversion && conversion->getCastKind() == CK_LValueToRValue) {
    const Expr *loaded = conversion->getSubExpr();
    if (isKept)
      keepValues(loaded, kept.values);
    visit(loaded, /*isKept=*/false, kept);
  } else if ((binary && binary->isAssignmentOp()) || (unary && unary->isIncrementDecrementOp())) {
    const Expr *target = binary ? binary->getLHS() : unary->getSubExpr();
    if (isKept)
      keepValues(target, kept.values);
    visit(target, isKept && expr->isGLValue(), kept);
    visit(binary ? binary->getRHS() : nullptr, /*isKept=*/true, kept);
  } else if (const auto *call = dyn_cast<CallExpr>(stmt)) {
    const FunctionDecl *callee = call->getDirectCallee();
    bool passesOn = isKept && (call->isGLValue() || !call->getType()->isArithmeticType());
    // An operator that is a member gets its object as the first argument.
    unsigned skipped =
        isa<CXXOperatorCallExpr>(call) && llvm::isa_and_present<CXXMethodDecl>(callee);
    visit(call->getCallee(), /*isKept=*/true, kept);
    for (auto [position, argument] : llvm::enumerate(call->arguments()))
      visit(argument,
            passesOn || position < skipped ||
                (!isStdChoice(callee) && mayKeep(callee, position - skipped)),
            kept);
  } else {
    bool passesOn = conversion || unary || binary ||
                    isa<ParenExpr, ArraySubscriptExpr, MemberExpr, AbstractConditionalOperator,
                        FullExpr, UnaryExprOrTypeTraitExpr>(stmt);
    bool keeps = passesOn ? isKept && !isa<UnaryExprOrTypeTraitExpr>(stmt)
                          : expr || isa<DeclStmt, ReturnStmt, AsmStmt>(stmt);
    // A lambda keeps what it captures, and its body names the variables themselves.
    for (const Stmt *part : partsOf(stmt))
      visit(part, keeps, kept);
  }
}

} // namespace gpuopt::frontend
