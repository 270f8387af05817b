#include "Jumps.h"

#include "Syntax.h"

#include "clang/AST/StmtCXX.h"
#include "clang/Basic/Builtins.h"

using namespace clang;

namespace gpuopt::frontend {

/// How many helpers may lie between a check and the call that never returns.
static constexpr int maxFailureDepth = 4;

/// Also adds the labels that `stmt` defines.
static Jumps collectJumps(const Stmt *stmt, SmallVector<const LabelDecl *> &defined) {
  if (!stmt || isa<Expr>(stmt))
    return {};
  Jumps jumps{isa<BreakStmt>(stmt), isa<ContinueStmt>(stmt), isa<ReturnStmt>(stmt)};
  if (const auto *jump = dyn_cast<GotoStmt>(stmt))
    jumps.labels.push_back(jump->getLabel());
  if (const auto *label = dyn_cast<LabelStmt>(stmt))
    defined.push_back(label->getDecl());
  bool endsJumps = isLoop(stmt) || isa<DoStmt>(stmt);
  for (const Stmt *child : partsOf(stmt)) {
    Jumps inner = collectJumps(child, defined);
    jumps.breaks |= inner.breaks && !endsJumps && !isa<SwitchStmt>(stmt);
    jumps.continues |= inner.continues && !endsJumps;
    jumps.returns |= inner.returns;
    for (const LabelDecl *label : inner.labels)
      if (!llvm::is_contained(jumps.labels, label))
        jumps.labels.push_back(label);
  }
  return jumps;
}

Jumps jumpsOutOf(ArrayRef<const Stmt *> stmts) {
  Jumps jumps;
  SmallVector<const LabelDecl *> defined;
  for (const Stmt *stmt : stmts) {
    Jumps one = collectJumps(stmt, defined);
    jumps.breaks |= one.breaks;
    jumps.continues |= one.continues;
    jumps.returns |= one.returns;
    jumps.labels.append(one.labels);
  }
  llvm::erase_if(jumps.labels,
                 [&](const LabelDecl *label) { return llvm::is_contained(defined, label); });
  return jumps;
}

bool alwaysJumps(const Stmt *stmt) {
  if (const auto *block = dyn_cast_if_present<CompoundStmt>(stmt)) {
    for (const Stmt *part : llvm::reverse(block->body())) {
      if (alwaysJumps(part))
        return true;
      // A way past the jumps before it.
      if (isa<LabelStmt>(part))
        break;
    }
    return false;
  }
  if (const auto *label = dyn_cast_if_present<LabelStmt>(stmt))
    return alwaysJumps(label->getSubStmt());
  if (const auto *branch = dyn_cast_if_present<IfStmt>(stmt))
    return alwaysJumps(branch->getThen()) && alwaysJumps(branch->getElse());
  return llvm::isa_and_present<BreakStmt, ContinueStmt, ReturnStmt, GotoStmt>(stmt);
}

static const Stmt *failureIn(ArrayRef<const Stmt *> stmts, int depthLeft);

static bool fails(const Stmt *stmt, int depthLeft) {
  if (const auto *loop = dyn_cast_if_present<DoStmt>(stmt); loop && !isLoop(loop))
    return failureIn(loop->getBody(), depthLeft);
  if (llvm::isa_and_present<CompoundStmt>(stmt))
    return failureIn(partsOf(stmt), depthLeft);
  const auto *expr = dyn_cast_if_present<Expr>(stmt);
  if (!expr)
    return false;
  expr = essence(expr)->IgnoreParenCasts();
  if (const auto *comma = dyn_cast<BinaryOperator>(expr); comma && comma->isCommaOp())
    return failureIn({comma->getLHS(), comma->getRHS()}, depthLeft);
  const auto *call = dyn_cast<CallExpr>(expr);
  const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  if (!callee)
    return isa<CXXThrowExpr>(expr);
  if (callee->isNoReturn())
    return callee->getBuiltinID() != Builtin::BI__builtin_unreachable;
  const auto *method = dyn_cast<CXXMethodDecl>(callee);
  return depthLeft > 0 && !callee->isWeak() && !(method && method->isVirtual()) &&
         fails(callee->getBody(), depthLeft - 1);
}

static const Stmt *failureIn(ArrayRef<const Stmt *> stmts, int depthLeft) {
  const auto *end = llvm::find_if(stmts, [&](const Stmt *stmt) { return fails(stmt, depthLeft); });
  if (end == stmts.end())
    return nullptr;
  // A branch with loops is the program's work, even if the program ends after it.
  ArrayRef<const Stmt *> before(stmts.begin(), end);
  auto holdsLoop = [](const Stmt *stmt) { return anyPartOf(stmt, isLoop); };
  return llvm::any_of(before, [](const Stmt *stmt) { return jumpsOutOf(stmt); }) ||
                 llvm::any_of(before, holdsLoop)
             ? nullptr
             : *end;
}

const Stmt *failureIn(ArrayRef<const Stmt *> stmts) { return failureIn(stmts, maxFailureDepth); }

} // namespace gpuopt::frontend
