// The many ways to write a loop, as the parts of a `for`.

#include "Lowering.h"

#include "clang/AST/StmtCXX.h"
#include "llvm/Support/SaveAndRestore.h"

namespace gpuopt::frontend {

std::optional<CountedLoop> Lowering::asCounted(const LoopSyntax &syntax) const {
  return hindsight.uncounted.contains(syntax.stmt) ? std::nullopt
                                                   : matchCountedLoop(syntax, uses, b.ast);
}

void Lowering::anyLoop(const LoopSyntax &syntax) {
  if (std::optional<CountedLoop> loop = asCounted(syntax))
    return countedLoop(syntax, *loop);
  statement(syntax.init);
  whileLoop(syntax.test, syntax.body, syntax.step, /*testsFirst=*/true);
}

/// Fortran's DO with a step of unknown sign: `for (i = 1; s < 0 ? i >= n : i <= n; i += s)`.
bool Lowering::forInEitherDirection(const LoopSyntax &syntax) {
  const auto *choice =
      syntax.test ? dyn_cast<clang::ConditionalOperator>(syntax.test->IgnoreParens()) : nullptr;
  std::optional<Binary> sign = choice ? asBinary(choice->getCond()) : std::nullopt;
  const VarDecl *step = sign ? variableOf(sign->lhs->IgnoreImpCasts()) : nullptr;
  if (!step || !clang::BinaryOperator::isRelationalOp(sign->op) || !fold(b, sign->rhs) ||
      !step->getType()->isIntegerType() || uses.escapes(step) || Uses(syntax.stmt).modifies(step))
    return false;
  LoopSyntax first = syntax, second = syntax;
  first.test = choice->getTrueExpr();
  second.test = choice->getFalseExpr();
  if (!asCounted(first) || !asCounted(second) ||
      llvm::isa_and_present<clang::DeclStmt>(syntax.init))
    return false;
  branch(
      condition(choice->getCond()), [&] { anyLoop(first); }, [&] { anyLoop(second); },
      b.text(choice->getCond()));
  return true;
}

/// Whether `test` has the same value before `loop` as in all its iterations, and cannot fail.
static bool isSettledBefore(const Expr *test, const clang::ForStmt *loop, const Uses &function) {
  Uses inside(loop);
  const auto *declarations = dyn_cast_if_present<clang::DeclStmt>(loop->getInit());
  return !anyPartOf(test, [&](const Stmt *part) {
    if (const auto *name = dyn_cast<clang::DeclRefExpr>(part)) {
      const VarDecl *variable = variableOf(name);
      return !variable || !variable->hasLocalStorage() ||
             !variable->getType()->isArithmeticType() ||
             variable->getType().isVolatileQualified() || function.escapes(variable) ||
             inside.modifies(variable) ||
             (declarations && llvm::is_contained(declarations->decls(), variable));
    }
    if (const auto *op = dyn_cast<clang::BinaryOperator>(part))
      return !op->isComparisonOp() && !op->isLogicalOp() && !op->isAdditiveOp();
    if (const auto *op = dyn_cast<clang::UnaryOperator>(part))
      return op->getOpcode() != clang::UO_LNot && op->getOpcode() != clang::UO_Minus;
    return !isa<clang::ParenExpr, clang::ImplicitCastExpr, clang::IntegerLiteral,
                clang::FloatingLiteral>(part);
  });
}

/// Takes the `i > 2` of `for (k = 0; k < n && i > 2; k++)` for an `if` around the loop.
bool Lowering::forUnderCondition(LoopSyntax syntax) {
  const auto *loop = cast<clang::ForStmt>(syntax.stmt);
  for (const Expr *test : operandsOf(clang::BO_LAnd, syntax.test))
    if (isSettledBefore(test, loop, uses))
      syntax.settled.push_back(test);
  const auto *declarations = dyn_cast_if_present<clang::DeclStmt>(syntax.init);
  auto hasEffects = [&](const clang::Decl *decl) {
    const auto *variable = dyn_cast<VarDecl>(decl);
    return !variable || !variable->getType()->isScalarType() ||
           (variable->getInit() && variable->getInit()->HasSideEffects(b.ast));
  };
  std::optional<CountedLoop> counted = syntax.settled.empty() ? std::nullopt : asCounted(syntax);
  if (!counted || counted->form != CountedLoop::Form::Plain ||
      (declarations && llvm::any_of(declarations->decls(), hasEffects)))
    return false;
  Value holds = condition(syntax.settled.front());
  std::string text = b.text(syntax.settled.front());
  for (const Expr *test : llvm::drop_begin(syntax.settled)) {
    holds = conjunction(holds, [&] { return condition(test); });
    text += " && " + b.text(test);
  }
  branch(
      holds, [&] { countedLoop(syntax, *counted); },
      [&] { statement(declarations ? nullptr : syntax.init); }, text);
  return true;
}

static void checkPlainCondition(Emitter &b, const VarDecl *declared) {
  if (declared)
    b.refuse("a declaration in a loop's condition is not supported; declare it before the loop");
}

void Lowering::forStatement(const clang::ForStmt *stmt) {
  checkPlainCondition(b, stmt->getConditionVariable());
  LoopSyntax syntax{stmt, stmt->getInit(), stmt->getCond(), stmt->getInc(), {stmt->getBody()}};
  if (!forInEitherDirection(syntax) && !forUnderCondition(syntax))
    anyLoop(syntax);
}

void Lowering::rangeFor(const clang::CXXForRangeStmt *stmt) {
  StringRef name = stmt->getLoopVariable()->getName();
  LoopSyntax syntax{stmt,
                    stmt->getBeginStmt(),
                    stmt->getCond(),
                    stmt->getInc(),
                    {stmt->getLoopVarStmt(), stmt->getBody()},
                    name.empty() ? unnamedCounter : name};
  statement(stmt->getInit());
  {
    // The range and its ends are part of the header.
    llvm::SaveAndRestore quiet(frame.marksSources, false);
    statement(stmt->getRangeStmt());
    if (!asCounted(syntax))
      statement(std::exchange(syntax.init, nullptr));
    statement(stmt->getEndStmt());
  }
  if (!syntax.init)
    return whileLoop(syntax.test, syntax.body, syntax.step, /*testsFirst=*/true);
  anyLoop(syntax);
}

static bool isUsedAfter(ArrayRef<const Stmt *> body, size_t position, const VarDecl *counter) {
  return llvm::any_of(body.drop_front(position + 1),
                      [&](const Stmt *later) { return Uses(later).mentions(counter); });
}

/// Whether the statement at `position` could as well be the last of the body, and stand outside it.
static bool mayBeStep(ArrayRef<const Stmt *> body, size_t position, const VarDecl *counter) {
  Uses step(body[position]);
  auto isNamed = [&](const clang::Decl *decl) {
    return isa<VarDecl>(decl) && step.mentions(cast<VarDecl>(decl));
  };
  return llvm::none_of(body.take_front(position),
                       [&](const Stmt *earlier) {
                         const auto *group = dyn_cast<clang::DeclStmt>(earlier);
                         return group && llvm::any_of(group->decls(), isNamed);
                       }) &&
         !isUsedAfter(body, position, counter);
}

/// The postfix increments that every run of `stmt` evaluates once.
static void collectIncrements(const Stmt *stmt, SmallVector<const Expr *> &found) {
  const auto *unary = dyn_cast<clang::UnaryOperator>(stmt);
  const auto *binary = dyn_cast<clang::BinaryOperator>(stmt);
  if (unary && unary->isPostfix())
    found.push_back(unary);
  if (unary || (binary && !binary->isLogicalOp()) ||
      isa<clang::ParenExpr, clang::CastExpr, clang::ArraySubscriptExpr, clang::MemberExpr>(stmt))
    for (const Stmt *part : stmt->children())
      collectIncrements(part, found);
}

/// Whether `step` is all that `stmt` has to do with the counter.
static bool isOnlyUse(const Stmt *stmt, const Expr *step, const VarDecl *counter) {
  const Expr *own = asIncrement(step)->operand->IgnoreParens();
  return counter->hasLocalStorage() && !anyPartOf(stmt, [&](const Stmt *part) {
           return part != own && isa<clang::DeclRefExpr>(part) &&
                  variableOf(cast<Expr>(part)) == counter;
         });
}

/// As in `while (p < end) *p++ = 0`. Returns whether it has lowered the loop.
bool Lowering::whileWithInnerStep(const clang::WhileStmt *stmt, ArrayRef<const Stmt *> body) {
  for (auto [position, part] : llvm::enumerate(body)) {
    SmallVector<const Expr *> steps;
    collectIncrements(part, steps);
    for (const Expr *step : steps) {
      LoopSyntax syntax{stmt, nullptr, stmt->getCond(), step, SmallVector<const Stmt *, 2>(body)};
      syntax.stepsIn = part;
      std::optional<CountedLoop> loop = asCounted(syntax);
      if (!loop || loop->form == CountedLoop::Form::StepsInTest ||
          !isOnlyUse(part, step, loop->counter) || isUsedAfter(body, position, loop->counter))
        continue;
      loopSteps.push_back(step);
      countedLoop(syntax, *loop);
      loopSteps.pop_back();
      return true;
    }
  }
  return false;
}

/// A `while` whose body steps the counter once, after its last use, is a `for`.
void Lowering::whileStatement(const clang::WhileStmt *stmt) {
  checkPlainCondition(b, stmt->getConditionVariable());
  SmallVector<const Stmt *, 2> body = {stmt->getBody()};
  if (isa<clang::CompoundStmt>(body[0]))
    body.assign(stmt->getBody()->child_begin(), stmt->getBody()->child_end());
  // Any jump may pass the step.
  bool jumps = llvm::any_of(body, [](const Stmt *part) { return !!jumpsOutOf(part); });
  for (size_t position = jumps ? 0 : body.size(); position-- > 0;) {
    LoopSyntax syntax{stmt, nullptr, stmt->getCond(), dyn_cast<Expr>(body[position]), body};
    if (!syntax.step ||
        (position + 1 < body.size() && operandsOf(clang::BO_Comma, syntax.step).size() > 1))
      continue;
    syntax.body.erase(syntax.body.begin() + position);
    std::optional<CountedLoop> loop = asCounted(syntax);
    if (loop && loop->form != CountedLoop::Form::StepsInTest &&
        mayBeStep(body, position, loop->counter))
      return countedLoop(syntax, *loop);
  }
  if (jumps || !whileWithInnerStep(stmt, body))
    anyLoop({stmt, nullptr, stmt->getCond(), nullptr, {stmt->getBody()}});
}

} // namespace gpuopt::frontend
