// Recognises a counted loop by its syntax: one counter, a fixed step, and limits that it is
// compared with.

#include "CountedLoop.h"

#include "Arithmetic.h"

using namespace clang;

namespace gpuopt::frontend {
namespace {

class Matcher {
public:
  Matcher(const LoopSyntax &syntax, const ASTContext &ast) : syntax(syntax), ast(ast) {}

  bool matchHeader(const Expr *step);
  bool isMet(const Uses &function) const;

  CountedLoop loop;

private:
  std::optional<int64_t> constant(const Expr *expr) const;
  bool isCounter(const Expr *expr) const;
  bool mentionsCounter(const Stmt *part) const { return Uses(part).mentions(loop.counter); }
  bool matchStep(const Expr *expr);
  bool matchTestThatSteps();
  bool matchSide(const Expr *side, CountedLoop::Limit &limit) const;
  bool matchLimit(const Expr *test);
  void findStart();
  bool isOneBelow(const Expr *expr, const Expr *bound) const;
  bool findDirection();
  bool mayBeNegative(const Expr *expr) const;
  bool stopsInRange(const CountedLoop::Limit &limit, int64_t stride) const;
  bool movesSteadily(const CountedLoop::Limit &limit) const;

  const LoopSyntax &syntax;
  const ASTContext &ast;
};

std::optional<int64_t> Matcher::constant(const Expr *expr) const {
  Expr::EvalResult result;
  if (!expr || !expr->EvaluateAsInt(result, ast))
    return std::nullopt;
  return result.Val.getInt().extOrTrunc(64).getSExtValue();
}

bool Matcher::isCounter(const Expr *expr) const {
  const VarDecl *variable = variableOf(expr->IgnoreParenImpCasts());
  return variable && variable->getCanonicalDecl() == loop.counter;
}

bool Matcher::matchStep(const Expr *expr) {
  std::optional<Increment> unary = asIncrement(expr->IgnoreParenCasts());
  std::optional<Binary> binary = asBinary(expr->IgnoreParenCasts());
  const VarDecl *counter = nullptr;
  if (unary)
    counter = variableOf(unary->operand);
  else if (binary && BinaryOperator::isAssignmentOp(binary->op))
    counter = variableOf(binary->lhs);
  if (!counter)
    return false;
  loop.counter = counter->getCanonicalDecl();
  QualType type = counter->getType();
  if (type.isVolatileQualified() || type->isFunctionPointerType() || type->isBooleanType() ||
      type->isVoidPointerType() || !(type->isIntegerType() || actsAsPointer(type)))
    return false;
  if (unary) {
    loop.subtractsStep = unary->isDecrement;
    return true;
  }
  if (binary->op == BO_AddAssign || binary->op == BO_SubAssign) {
    loop.step = binary->rhs;
    loop.subtractsStep = binary->op == BO_SubAssign;
  } else if (CountedLoop::Limit sum{}; binary->op == BO_Assign && matchSide(binary->rhs, sum)) {
    loop.step = sum.offset;
    loop.subtractsStep = sum.subtractsOffset;
  }
  return loop.step && loop.step->getType()->isIntegerType() && !mentionsCounter(loop.step);
}

bool Matcher::matchTestThatSteps() {
  const Expr *test = syntax.test->IgnoreParenImpCasts();
  CountedLoop::Limit limit{BO_NE};
  if (const auto *comparison = dyn_cast<BinaryOperator>(test)) {
    limit = {comparison->getOpcode(), comparison->getRHS()};
    test = comparison->getLHS()->IgnoreParenImpCasts();
  }
  const auto *step = dyn_cast<UnaryOperator>(test);
  if (!step || step->getOpcode() != UO_PostDec || !matchStep(step) ||
      !step->getType()->isIntegerType() || (limit.op != BO_GT && limit.op != BO_NE) ||
      mentionsCounter(limit.bound) || (limit.bound && !limit.bound->getType()->isIntegerType()))
    return false;
  loop.form = CountedLoop::Form::StepsInTest;
  loop.limits = {limit};
  return true;
}

/// Matches the counter, plus or minus something.
bool Matcher::matchSide(const Expr *side, CountedLoop::Limit &limit) const {
  if (isCounter(side))
    return true;
  std::optional<Binary> sum = asBinary(side->IgnoreParenImpCasts());
  if (!sum || !BinaryOperator::isAdditiveOp(sum->op))
    return false;
  limit.subtractsOffset = sum->op == BO_Sub;
  if (isCounter(sum->lhs))
    limit.offset = sum->rhs;
  else if (isCounter(sum->rhs) && !limit.subtractsOffset)
    limit.offset = sum->lhs;
  return limit.offset && limit.offset->getType()->isIntegerType() && !mentionsCounter(limit.offset);
}

bool Matcher::matchLimit(const Expr *test) {
  if (isCounter(test) && loop.counter->getType()->isIntegerType()) {
    loop.limits.push_back({BO_NE});
    return true;
  }
  std::optional<Binary> comparison = asBinary(test);
  if (!comparison || !(BinaryOperator::isRelationalOp(comparison->op) || comparison->op == BO_NE))
    return false;
  const Expr *side = comparison->lhs;
  CountedLoop::Limit limit{comparison->op, comparison->rhs};
  if (!mentionsCounter(side)) {
    std::swap(side, limit.bound);
    limit.op = BinaryOperator::reverseComparisonOp(limit.op);
  }
  QualType type = limit.bound->getType();
  if (!matchSide(side, limit) || mentionsCounter(limit.bound) ||
      !(actsAsPointer(loop.counter->getType()) ? actsAsPointer(type) : type->isIntegerType()))
    return false;
  loop.limits.push_back(limit);
  return true;
}

void Matcher::findStart() {
  // Each part of the initialisation that mentions the counter needs it in memory.
  if (const auto *declarations = dyn_cast_if_present<DeclStmt>(syntax.init)) {
    for (const Decl *decl : declarations->decls()) {
      const auto *variable = dyn_cast<VarDecl>(decl);
      if (variable == loop.counter && !loop.counter->getType()->isVariablyModifiedType())
        loop.start = variable->getInit();
      if (variable && mentionsCounter(variable->getInit()))
        loop.start = nullptr;
    }
    return;
  }
  for (const Expr *part : operandsOf(BO_Comma, dyn_cast_if_present<Expr>(syntax.init))) {
    const auto *assignment = dyn_cast<BinaryOperator>(part);
    if (assignment && assignment->getOpcode() == BO_Assign && isCounter(assignment->getLHS()))
      loop.start = assignment->getRHS();
    else if (mentionsCounter(part))
      loop.start = nullptr;
  }
}

bool Matcher::isOneBelow(const Expr *expr, const Expr *bound) const {
  const auto *difference = dyn_cast_if_present<BinaryOperator>(expr ? expr->IgnoreParens() : expr);
  if (!difference || difference->getOpcode() != BO_Sub || constant(difference->getRHS()) != 1)
    return false;
  const VarDecl *variable = variableOf(bound->IgnoreParenImpCasts());
  return variable && variable == variableOf(difference->getLHS()->IgnoreParenImpCasts()) &&
         ast.hasSameUnqualifiedType(variable->getType(), loop.counter->getType());
}

bool Matcher::findDirection() {
  std::optional<int64_t> step = loop.step ? constant(loop.step) : 1;
  bool descends = loop.subtractsStep != (step.value_or(1) < 0);
  const CountedLoop::Limit &first = loop.limits[0];
  if (descends && !loop.step && loop.limits.size() == 1 && first.op == BO_LT && !first.offset &&
      loop.counter->getType()->isUnsignedIntegerType() && isOneBelow(loop.start, first.bound)) {
    loop.form = CountedLoop::Form::WrapsBelowZero;
    loop.isDownward = true;
    return true;
  }
  // A step that is not constant must lead towards the limit, or the loop would not end.
  loop.isDownward = step || first.op == BO_NE ? descends : first.op == BO_GT || first.op == BO_GE;
  return llvm::all_of(loop.limits, [&](const CountedLoop::Limit &limit) {
    if (limit.op == BO_NE)
      return step && loop.limits.size() == 1 && movesSteadily(limit);
    return loop.isDownward == (limit.op == BO_GT || limit.op == BO_GE) && movesSteadily(limit);
  });
}

/// Whether `expr` may be negative, or an unsigned number that is written like a negative one.
bool Matcher::mayBeNegative(const Expr *expr) const {
  if (!expr)
    return true;
  expr = expr->IgnoreParenImpCasts();
  if (std::optional<int64_t> known = constant(expr))
    return *known < 0;
  if (const auto *cast = dyn_cast<ExplicitCastExpr>(expr);
      cast && ast.getTypeSize(expr->getType()) == 64)
    return mayBeNegative(cast->getSubExpr());
  if (const auto *op = dyn_cast<BinaryOperator>(expr); op && ast.getTypeSize(op->getType()) == 64)
    return op->getOpcode() == BO_Sub || mayBeNegative(op->getLHS()) || mayBeNegative(op->getRHS());
  return !expr->getType()->isUnsignedIntegerType();
}

/// Fails if the header's constants let the step after the last iteration leave the counter's type.
bool Matcher::stopsInRange(const CountedLoop::Limit &limit, int64_t stride) const {
  QualType type = loop.counter->getType();
  auto width = static_cast<int64_t>(ast.getTypeSize(type));
  std::optional<int64_t> bound = constant(limit.bound);
  int64_t overshoot = stride - (limit.op == BO_LT || limit.op == BO_GT ? 1 : 0);
  if (loop.isDownward && !isSigned(type))
    return !limit.offset &&
           (bound ? *bound >= overshoot : stride == 1 && !mayBeNegative(limit.bound));
  if (!bound || width == 64)
    return true;
  if (loop.isDownward)
    return *bound >= llvm::minIntN(width) + overshoot;
  return *bound <= llvm::maxIntN(isSigned(type) ? width : width + 1) - overshoot;
}

/// Fails for a header that seems to wrap around on purpose. The lowering tests the others.
bool Matcher::movesSteadily(const CountedLoop::Limit &limit) const {
  QualType type = loop.counter->getType();
  if (actsAsPointer(type))
    return true;
  uint64_t width = ast.getTypeSize(type);
  bool isNarrow = width < ast.getTypeSize(ast.IntTy);
  QualType testType = limit.bound ? limit.bound->getType() : type;
  std::optional<int64_t> step = loop.step ? constant(loop.step) : 1;
  if (step && (!llvm::isIntN(width, *step) || *step == llvm::minIntN(64)))
    return false;
  if (isSigned(type) && !isNarrow && isSigned(testType) &&
      (!limit.offset || isSigned(limit.offset->getType())))
    return true;

  if (limit.offset && (limit.subtractsOffset || mayBeNegative(limit.offset)))
    return false;
  if (!step && (isNarrow || loop.isDownward || loop.subtractsStep || mayBeNegative(loop.step)))
    return false;
  int64_t stride = std::abs(step.value_or(1));
  if (limit.op == BO_NE) {
    bool meetsZero =
        loop.isDownward ? !limit.bound || constant(limit.bound) == 0 : constant(loop.start) == 0;
    return stride == 1 && !limit.offset && (width == 64 || (meetsZero && !isSigned(type)));
  }
  return stopsInRange(limit, stride) && (isSigned(testType) || !loop.isDownward || !isSigned(type));
}

bool Matcher::matchHeader(const Expr *step) {
  if (step) {
    if (!matchStep(step) || !llvm::all_of(operandsOf(BO_LAnd, syntax.test), [&](const Expr *test) {
          return llvm::is_contained(syntax.settled, test) || matchLimit(test);
        }))
      return false;
  } else if (!matchTestThatSteps()) {
    return false;
  }
  for (const Expr *other : operandsOf(BO_Comma, syntax.step)) {
    if (other == step)
      continue;
    if (mentionsCounter(other))
      return false;
    loop.otherSteps.push_back(other);
  }
  findStart();
  return !loop.limits.empty() && findDirection();
}

bool Matcher::isMet(const Uses &function) const {
  const CountedLoop::Limit &limit = loop.limits[0];
  const VarDecl *other = limit.bound ? variableOf(limit.bound->IgnoreParenImpCasts()) : nullptr;
  auto isInt = [&](const VarDecl *one) { return ast.hasSameType(one->getType(), ast.IntTy); };
  if (!other || !isInt(other) || !isInt(loop.counter) || function.escapes(other) ||
      !other->hasLocalStorage() || loop.limits.size() > 1 || limit.offset || limit.op == BO_NE ||
      loop.step || loop.form != CountedLoop::Form::Plain ||
      ast.getLangOpts().isSignedOverflowDefined())
    return false;
  auto modifies = [&](const Stmt *part) { return Uses(part).modifies(other); };
  SmallVector<const Expr *> moves = llvm::filter_to_vector(loop.otherSteps, modifies);
  std::optional<Increment> move =
      moves.size() == 1 ? asIncrement(moves[0]->IgnoreParenCasts()) : std::nullopt;
  return move && variableOf(move->operand) == other && move->isDecrement != loop.isDownward &&
         llvm::none_of(syntax.body, modifies);
}

} // namespace

std::optional<CountedLoop> matchCountedLoop(const LoopSyntax &loop, const Uses &function,
                                            const ASTContext &ast) {
  Jumps jumps = jumpsOutOf(loop.body);
  jumps.continues = false;
  if (!loop.test || jumps)
    return std::nullopt;
  SmallVector<const Expr *> steps = operandsOf(BO_Comma, loop.step);
  steps.push_back(nullptr);
  for (const Expr *step : steps) {
    Matcher matcher(loop, ast);
    if (matcher.matchHeader(step) && !function.escapes(matcher.loop.counter) &&
        llvm::none_of(loop.body, [&](const Stmt *part) {
          return part != loop.stepsIn && Uses(part).modifies(matcher.loop.counter);
        })) {
      matcher.loop.isMet = matcher.isMet(function);
      return matcher.loop;
    }
  }
  return std::nullopt;
}

} // namespace gpuopt::frontend
