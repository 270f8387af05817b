#include "Captures.h"

#include "../Lowering.h"

namespace gpuopt::frontend {

static const Stmt *asBlock(clang::ASTContext &ast, ArrayRef<const Stmt *> stmts) {
  return clang::CompoundStmt::Create(
      ast, llvm::map_to_vector(stmts, [](const Stmt *stmt) { return const_cast<Stmt *>(stmt); }),
      {}, stmts.front()->getBeginLoc(), stmts.back()->getEndLoc());
}

Lowering::Lowering(Emitter &b, const Region &region, mlir::func::FuncOp target,
                   Hindsight &hindsight)
    : b(b), function(region.host.decl), hindsight(hindsight),
      uses(asBlock(b.ast, region.statements)), prologue(b, target), memory(b, prologue, hindsight) {
}

void Lowering::run(Region &region) {
  region.captures.clear();
  region.redeclared.clear();
  region.lowered = 0;
  region.allocates = false;
  Captures outside(b, prologue, memory, uses, region,
                   [&](const Expr *size) { return invariantSize(size); });
  captures = &outside;
  frame.function = function;
  callStack.push_back(function);
  for (const VarDecl *size : outside.sizeParameters())
    variable(size);
  for (; region.lowered < region.statements.size(); ++region.lowered) {
    const Stmt *stmt = region.statements[region.lowered];
    if (!isa<clang::ReturnStmt>(stmt)) {
      statement(stmt);
      continue;
    }
    At at(b, stmt->getBeginLoc());
    markSource(b.text(stmt));
    RValue returned = value(cast<clang::ReturnStmt>(stmt)->getRetValue());
    memory.store(outside.result(), returned);
  }
  outside.returnValues([&](const VarDecl *decl) { return variable(decl); });
  memory.finish();
  prologue.finish();
  skipAfterFailures();
  captures = nullptr;
}

} // namespace gpuopt::frontend
