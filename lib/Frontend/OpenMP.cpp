// The kernels, the original in the library and the reference all run the C without its OpenMP
// directives, so that none needs OpenMP's runtime. That is what a team of one thread computes, but
// for the private copies of variables: without them, the variable itself is overwritten. So each
// must be dead at the end of its construct.

#include "OpenMP.h"

#include "Syntax.h"

#include "clang/AST/ExprOpenMP.h"
#include "clang/AST/StmtOpenMP.h"

using namespace clang;
using namespace llvm::omp;

namespace gpuopt::frontend {

using Variables = SmallVector<const VarDecl *>;

/// The variable that `expr` is, or is an element, a section or a field of.
static const VarDecl *baseOf(const Expr *expr) {
  expr = expr->IgnoreParenImpCasts();
  if (const auto *section = dyn_cast<ArraySectionExpr>(expr))
    return baseOf(section->getBase());
  if (const auto *element = dyn_cast<ArraySubscriptExpr>(expr))
    return baseOf(element->getBase());
  if (const auto *member = dyn_cast<MemberExpr>(expr))
    return baseOf(member->getBase());
  const VarDecl *variable = variableOf(expr);
  return variable ? variable->getCanonicalDecl() : nullptr;
}

Variables listedIn(const OMPExecutableDirective *directive, ArrayRef<OpenMPClauseKind> kinds) {
  Variables variables;
  for (const OMPClause *clause : directive->clauses())
    if (llvm::is_contained(kinds, clause->getClauseKind()))
      for (const Stmt *item : clause->children())
        if (const VarDecl *variable = baseOf(cast<Expr>(item)))
          variables.push_back(variable);
  return variables;
}

/// The counters of the loops that a directive shares out.
static Variables countersOf(const OMPExecutableDirective *directive) {
  Variables counters;
  if (const auto *loops = dyn_cast<OMPLoopDirective>(directive))
    for (const Expr *counter : loops->counters())
      if (const VarDecl *variable = counter ? baseOf(counter) : nullptr)
        counters.push_back(variable);
  return counters;
}

/// Whether the construct has a copy of `variable` that does not start from its value.
static bool ignoresValue(const OMPExecutableDirective *directive, const VarDecl *variable) {
  return llvm::is_contained(listedIn(directive, OMPC_private), variable);
}

/// The variables whose copies the construct drops at its end.
static Variables droppedBy(const OMPExecutableDirective *directive) {
  Variables variables = listedIn(directive, {OMPC_private, OMPC_firstprivate});
  OpenMPDirectiveKind kind = directive->getDirectiveKind();
  if (!isOpenMPSimdDirective(kind) && !isOpenMPGenericLoopDirective(kind))
    variables.append(countersOf(directive));
  Variables kept = listedIn(directive, {OMPC_lastprivate, OMPC_linear});
  llvm::erase_if(variables, [&](const VarDecl *v) { return llvm::is_contained(kept, v); });
  return variables;
}

namespace {

/// Follows one variable's value through statements, in the order in which they run.
class Liveness {
public:
  explicit Liveness(const VarDecl *variable) : variable(variable) {}

  /// Whether the value after the last of `path` may be read. Each of `path` holds the next.
  bool isLiveAfter(ArrayRef<const Stmt *> path);

private:
  enum class Fate : uint8_t { kept, read, overwritten };

  Fate fateIn(const Stmt *stmt);
  Fate fateIn(ArrayRef<const Stmt *> sequence);
  /// For statements that may not run.
  bool isReadIn(ArrayRef<const Stmt *> stmts) {
    return llvm::any_of(stmts, [&](const Stmt *stmt) { return fateIn(stmt) == Fate::read; });
  }
  bool hasAlias(const Stmt *stmt) const;

  const VarDecl *variable;
};

Liveness::Fate Liveness::fateIn(ArrayRef<const Stmt *> sequence) {
  bool mayBeSkipped = false;
  for (const Stmt *stmt : sequence) {
    if (Fate fate = fateIn(stmt); fate != Fate::kept)
      return fate == Fate::overwritten && mayBeSkipped ? Fate::kept : fate;
    mayBeSkipped |= static_cast<bool>(jumpsOutOf(stmt));
  }
  return Fate::kept;
}

Liveness::Fate Liveness::fateIn(const Stmt *stmt) {
  if (!stmt)
    return Fate::kept;
  if (const auto *directive = dyn_cast<OMPExecutableDirective>(stmt))
    return !ignoresValue(directive, variable) && isReadIn(partsOf(stmt)) ? Fate::read : Fate::kept;
  if (const auto *op = dyn_cast<BinaryOperator>(stmt)) {
    if (op->isCommaOp())
      return fateIn({op->getLHS(), op->getRHS()});
    if (op->getOpcode() == BO_Assign && variableOf(op->getLHS()) &&
        baseOf(op->getLHS()) == variable)
      return fateIn(op->getRHS()) == Fate::read ? Fate::read : Fate::overwritten;
    if (op->getOpcode() == BO_Assign && !Uses(op->getLHS()).mentions(variable))
      return fateIn(op->getRHS());
  }
  if (isa<Expr>(stmt))
    return Uses(stmt).mentions(variable) ? Fate::read : Fate::kept;
  if (isa<CompoundStmt>(stmt))
    return fateIn(partsOf(stmt));
  if (const auto *declarations = dyn_cast<DeclStmt>(stmt);
      declarations && llvm::is_contained(declarations->decls(), variable))
    return Fate::overwritten;
  if (const auto *loop = dyn_cast<ForStmt>(stmt)) {
    if (Fate fate = fateIn(loop->getInit()); fate != Fate::kept)
      return fate;
    return isReadIn({loop->getCond(), loop->getBody(), loop->getInc()}) ? Fate::read : Fate::kept;
  }
  // A label is a way past the statements before it.
  if (const auto *choice = dyn_cast<SwitchStmt>(stmt);
      choice && isReadIn(partsOf(choice->getBody())))
    return Fate::read;
  return isReadIn(partsOf(stmt)) ? Fate::read : Fate::kept;
}

/// Whether a pointer to the variable itself, and not to a private copy, is made.
bool Liveness::hasAlias(const Stmt *stmt) const {
  if (const auto *directive = dyn_cast_if_present<OMPExecutableDirective>(stmt);
      !stmt || (directive && llvm::is_contained(droppedBy(directive), variable)))
    return false;
  if (isa<Expr, DeclStmt>(stmt))
    return Uses(stmt).escapes(variable);
  return llvm::any_of(partsOf(stmt), [&](const Stmt *part) { return hasAlias(part); });
}

bool Liveness::isLiveAfter(ArrayRef<const Stmt *> path) {
  if (hasAlias(path.front()))
    return true;
  bool mayBeSkipped = false;
  for (; path.size() > 1; path = path.drop_back()) {
    const Stmt *parent = path[path.size() - 2];
    SmallVector<const Stmt *> parts = partsOf(parent);
    if (const auto *outer = dyn_cast<OMPExecutableDirective>(parent);
        outer && llvm::is_contained(droppedBy(outer), variable))
      return false;
    if (isa<CompoundStmt>(parent)) {
      ArrayRef<const Stmt *> rest(llvm::find(parts, path.back()) + 1, parts.end());
      Fate fate = fateIn(rest);
      if (fate == Fate::read || (fate == Fate::overwritten && !mayBeSkipped))
        return fate == Fate::read;
      mayBeSkipped |= llvm::any_of(rest, [](const Stmt *stmt) { return jumpsOutOf(stmt); });
    } else if (const auto *loop = dyn_cast<ForStmt>(parent)) {
      if (isReadIn({loop->getInc(), loop->getCond(), loop->getBody()}))
        return true;
    } else if (isa<WhileStmt, DoStmt, Expr>(parent) && isReadIn(parts)) {
      return true;
    }
  }
  return variable->hasGlobalStorage() || variable->getType()->isReferenceType();
}

} // namespace

/// Whether `stmt` does more with a reduction's variable than to add to it, or to multiply it. It
/// would then see or lose a thread's partial result.
static bool misuses(const Stmt *stmt, const VarDecl *variable, bool isProduct) {
  if (!stmt)
    return false;
  const auto *expr = dyn_cast<Expr>(stmt);
  if (!expr)
    return llvm::any_of(partsOf(stmt),
                        [&](const Stmt *part) { return misuses(part, variable, isProduct); });
  expr = expr->IgnoreImplicit()->IgnoreParens();
  const auto *op = dyn_cast<BinaryOperator>(expr);
  const auto *step = dyn_cast<UnaryOperator>(expr);
  if (op && op->isCommaOp())
    return misuses(op->getLHS(), variable, isProduct) || misuses(op->getRHS(), variable, isProduct);
  if (step && step->isIncrementDecrementOp() && baseOf(step->getSubExpr()) == variable)
    return isProduct;
  if (!op || !op->isAssignmentOp() || baseOf(op->getLHS()) != variable)
    return Uses(expr).mentions(variable) && !Uses(expr).modifies(variable) &&
           !variable->getType()->isPointerType();
  if (op->getOpcode() == BO_Assign)
    return !Uses(op->getRHS()).mentions(variable);
  BinaryOperatorKind kind = BinaryOperator::getOpForCompoundAssignment(op->getOpcode());
  return Uses(op->getRHS()).mentions(variable) ||
         !(isProduct ? kind == BO_Mul || kind == BO_Div : BinaryOperator::isAdditiveOp(kind));
}

static void checkReductions(Emitter &b, const OMPExecutableDirective *directive) {
  for (const auto *clause : directive->getClausesOfKind<OMPReductionClause>()) {
    DeclarationName name = clause->getNameInfo().getName();
    OverloadedOperatorKind op = name.getCXXOverloadedOperator();
    if (op == OO_None && name.getAsString() != "min" && name.getAsString() != "max")
      b.refuse("the reduction '" + name.getAsString() + "' is not supported; use one of OpenMP's " +
               "own, or remove the directive");
    for (const Expr *item : clause->varlist())
      if (const VarDecl *variable = baseOf(item);
          variable && (op == OO_Plus || op == OO_Minus || op == OO_Star) &&
          misuses(directive->getRawStmt(), variable, op == OO_Star))
        b.refuse("this uses a thread's partial result of '" + variable->getName() +
                 "'; only update it with the reduction's operator, or remove the directive");
  }
}

/// Whether the threads of a team share out all that `stmt` does, and do not each repeat it.
static bool isSharedOut(const Stmt *stmt) {
  if (const auto *directive = dyn_cast_if_present<OMPExecutableDirective>(stmt))
    return isOpenMPWorksharingDirective(directive->getDirectiveKind()) ||
           isa<OMPMasterDirective, OMPMaskedDirective, OMPBarrierDirective>(stmt);
  if (const auto *loop = dyn_cast_if_present<ForStmt>(stmt))
    return isSharedOut(loop->getBody());
  return !stmt || isa<DeclStmt, NullStmt>(stmt) ||
         (isa<CompoundStmt>(stmt) && llvm::all_of(stmt->children(), isSharedOut));
}

static void checkDirective(Emitter &b, ArrayRef<const Stmt *> path) {
  const auto *directive = cast<OMPExecutableDirective>(path.back());
  At at(b, directive->getBeginLoc());
  OpenMPDirectiveKind kind = directive->getDirectiveKind();
  if (!llvm::is_contained({OMPD_atomic,
                           OMPD_barrier,
                           OMPD_critical,
                           OMPD_flush,
                           OMPD_for,
                           OMPD_for_simd,
                           OMPD_loop,
                           OMPD_masked,
                           OMPD_master,
                           OMPD_ordered,
                           OMPD_parallel,
                           OMPD_parallel_for,
                           OMPD_parallel_for_simd,
                           OMPD_parallel_loop,
                           OMPD_parallel_sections,
                           OMPD_section,
                           OMPD_sections,
                           OMPD_simd,
                           OMPD_single,
                           OMPD_unroll},
                          kind) ||
      directive->hasClausesOfKind<OMPFilterClause>())
    b.refuse("'#pragma omp " + getOpenMPDirectiveName(kind, b.ast.getLangOpts().OpenMP) +
             "' is not supported; use 'parallel for', or remove the directive");
  if (!directive->hasAssociatedStmt())
    return;
  checkReductions(b, directive);
  Uses uses(directive->getRawStmt());
  for (const VarDecl *variable : droppedBy(directive))
    if (uses.modifies(variable) && Liveness(variable).isLiveAfter(path))
      b.refuse("'" + variable->getName() + "' is private here, and the value that it had before " +
               "may be read afterwards; declare a variable of its own inside the construct");
  for (const VarDecl *variable : listedIn(directive, OMPC_linear))
    if (!uses.modifies(variable))
      b.refuse("only 'linear' steps '" + variable->getName() + "'; step it in the loop as well");

  // A team of one thread is not what the program asks for then.
  if (!directive->hasClausesOfKind<OMPNumThreadsClause>())
    return;
  if ((kind == OMPD_parallel && !isSharedOut(directive->getRawStmt())) ||
      llvm::any_of(listedIn(directive, OMPC_firstprivate), [&](const VarDecl *variable) {
        return uses.modifies(variable) && !llvm::is_contained(countersOf(directive), variable);
      }))
    b.refuse("the result of this may depend on the number of threads; remove 'num_threads' if it "
             "does not");
}

static void checkBelow(Emitter &b, SmallVector<const Stmt *> &path) {
  if (isa<OMPExecutableDirective>(path.back()))
    checkDirective(b, path);
  for (const Stmt *part : partsOf(path.back())) {
    if (!part)
      continue;
    path.push_back(part);
    checkBelow(b, path);
    path.pop_back();
  }
}

void checkOpenMP(Emitter &b, const FunctionDecl *function) {
  SmallVector<const Stmt *> path = {function->getBody()};
  if (path[0] && b.followsOpenMP)
    checkBelow(b, path);
}

} // namespace gpuopt::frontend
