// OpenMP's directives as the author's word that a loop is parallel. That word covers less than it
// seems to: iterations may well meet in an atomic update, in a reduction, or in an array of which
// each thread has its own. Here there is just one copy of such an array.

#include "ParallelLoops.h"

#include "OpenMP.h"
#include "Syntax.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "clang/AST/Attr.h"
#include "clang/AST/StmtOpenMP.h"

using namespace clang;

namespace gpuopt::frontend {

static bool sharesOut(const OMPExecutableDirective *directive, const Stmt *stmt) {
  const auto *loops = dyn_cast<OMPLoopDirective>(directive);
  const Stmt *loop = loops ? loops->getRawStmt() : nullptr;
  for (unsigned depth = 0; loop && depth < loops->getLoopsNumber(); ++depth) {
    loop = loop->IgnoreContainers();
    if (loop == stmt)
      return true;
    loop = isa<ForStmt, CXXForRangeStmt>(loop) ? partsOf(loop).back() : nullptr;
  }
  return false;
}

/// A condition other than a threshold, as in `if (n > 1000)`, may be what makes the loop safe.
static bool mayRunSerially(const OMPExecutableDirective *directive, const ASTContext &ast) {
  for (const OMPClause *clause : directive->clauses()) {
    const auto *condition = dyn_cast<OMPIfClause>(clause);
    const auto *threads = dyn_cast<OMPNumThreadsClause>(clause);
    if (isa<OMPOrderedClause, OMPSafelenClause>(clause))
      return true;
    if (Expr::EvalResult count; threads && threads->getNumThreads()->EvaluateAsInt(count, ast) &&
                                count.Val.getInt().isOne())
      return true;
    if (!condition)
      continue;
    const Expr *test = essence(condition->getCondition()->IgnoreParenImpCasts());
    const auto *threshold = dyn_cast<BinaryOperator>(test->IgnoreParenImpCasts());
    if (!threshold || !threshold->isRelationalOp())
      return true;
  }
  return false;
}

/// Whether threads take turns in `stmt`, or use variables of which each has its own for good.
static bool coordinates(const Stmt *stmt) {
  return anyPartOf(stmt, [](const Stmt *part) {
    const auto *name = dyn_cast<DeclRefExpr>(part);
    return isa<OMPAtomicDirective, OMPCriticalDirective, OMPOrderedDirective>(part) ||
           (name && name->getDecl()->hasAttr<OMPThreadPrivateDeclAttr>());
  });
}

/// Whether the loop may write an array of which each thread has a copy, through this variable of
/// which it has one.
static bool leadsToOwnArray(const VarDecl *variable, const Uses &loop) {
  QualType type = variable->getType();
  if (!loop.mentions(variable))
    return false;
  if (type->isPointerType() || type->isReferenceType())
    return !type->getPointeeType().isConstQualified();
  return !type->isScalarType() && !type.isConstQualified();
}

/// Whether the first thing that the body does with a pointer is to assign it.
static bool isSetFirst(const VarDecl *pointer, const Stmt *body) {
  if (isa<CompoundStmt>(body)) {
    auto first = llvm::find_if(body->children(),
                               [&](const Stmt *part) { return Uses(part).mentions(pointer); });
    return first != body->child_end() && isSetFirst(pointer, *first);
  }
  if (const auto *loop = dyn_cast<ForStmt>(body))
    return !Uses(loop->getInit()).mentions(pointer) && !Uses(loop->getCond()).mentions(pointer) &&
           isSetFirst(pointer, loop->getBody());
  const auto *assignment = dyn_cast<BinaryOperator>(body);
  return assignment && assignment->getOpcode() == BO_Assign &&
         variableOf(assignment->getLHS()) == pointer &&
         !Uses(assignment->getRHS()).mentions(pointer);
}

static bool usesOwnArray(const Stmt *stmt, ArrayRef<const OMPExecutableDirective *> team) {
  SmallVector<const VarDecl *> own;
  for (const OMPExecutableDirective *directive : team) {
    own.append(listedIn(directive, {llvm::omp::OMPC_private, llvm::omp::OMPC_lastprivate,
                                    llvm::omp::OMPC_reduction}));
    for (const VarDecl *copied : listedIn(directive, llvm::omp::OMPC_firstprivate))
      if (!copied->getType()->isPointerType())
        own.push_back(copied);
  }
  for (SmallVector<const Stmt *> waiting = {team.front()}; !waiting.empty();) {
    const Stmt *part = waiting.pop_back_val();
    if (!part || part == stmt)
      continue;
    if (const auto *declarations = dyn_cast<DeclStmt>(part))
      for (const Decl *decl : declarations->decls())
        if (isa<VarDecl>(decl))
          own.push_back(cast<VarDecl>(decl));
    waiting.append(partsOf(part));
  }
  Uses uses(stmt);
  return llvm::any_of(own, [&](const VarDecl *variable) {
    return leadsToOwnArray(variable, uses) && !isSetFirst(variable, stmt);
  });
}

/// `simd` keeps the order of statements, so it says nothing about two accesses to one array, unless
/// they make up one update.
static bool touchesEachArrayOnce(mlir::scf::ForOp loop) {
  mlir::WalkResult walked = loop.walk([&](mlir::memref::StoreOp store) {
    auto isElsewhere = [&](mlir::Operation *user) {
      auto load = dyn_cast<mlir::memref::LoadOp>(user);
      return user != store && loop->isAncestor(user) &&
             !(load && llvm::equal(load.getIndices(), store.getIndices()));
    };
    return !store.getIndices().empty() && llvm::any_of(store.getMemRef().getUsers(), isElsewhere)
               ? mlir::WalkResult::interrupt()
               : mlir::WalkResult::advance();
  });
  return !walked.wasInterrupted();
}

bool isVouchedFor(const Stmt *stmt, mlir::scf::ForOp loop,
                  ArrayRef<const OMPExecutableDirective *> directives, const ASTContext &ast) {
  if (directives.empty() || !sharesOut(directives.back(), stmt))
    return false;
  OpenMPDirectiveKind kind = directives.back()->getDirectiveKind();
  auto parallel = llvm::find_if(llvm::reverse(directives), [](const OMPExecutableDirective *outer) {
    return isOpenMPParallelDirective(outer->getDirectiveKind());
  });
  // Without its `parallel`, there is no telling what is private.
  bool isThreaded = (isOpenMPWorksharingDirective(kind) || isOpenMPGenericLoopDirective(kind)) &&
                    parallel != directives.rend();
  if (!isThreaded && !(kind == llvm::omp::OMPD_simd && touchesEachArrayOnce(loop)))
    return false;
  auto team = directives.take_back(isThreaded ? parallel - directives.rbegin() + 1 : 1);

  return llvm::none_of(team, [&](const auto *outer) { return mayRunSerially(outer, ast); }) &&
         !coordinates(stmt) &&
         llvm::none_of(Uses(stmt).callees(),
                       [](const FunctionDecl *callee) { return coordinates(callee->getBody()); }) &&
         !usesOwnArray(stmt, team);
}

} // namespace gpuopt::frontend
