// Blocks, branches and jumps.

#include "Lowering.h"

#include "gpuopt/Dialect/ProgramOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace gpuopt::frontend {

void Lowering::markSource(const std::string &text) {
  if (frame.marksSources)
    sourceMark = SourceOp::create(b, frame.libraryCall.empty() ? text : frame.libraryCall);
}

void Lowering::markText(Operation *op, const Twine &text) {
  if (frame.marksSources && frame.libraryCall.empty() && !text.isTriviallyEmpty())
    op->setAttr(attr::text, b.getStringAttr(text));
}

Value Lowering::newFlag(StringRef name, bool needed) {
  if (!needed)
    return nullptr;
  Value flag = memory.alloca(name, b.getI1Type());
  memref::StoreOp::create(b, b.integer(b.getI1Type(), 0), flag);
  return flag;
}

void Lowering::setFlag(Value flag, StringRef jump) {
  markText(memref::StoreOp::create(b, b.integer(b.getI1Type(), 1), flag), jump);
}

void Lowering::dropIfUnread(Value flag) {
  if (!flag || llvm::any_of(flag.getUsers(), llvm::IsaPred<memref::LoadOp>))
    return;
  for (Operation *store : llvm::make_early_inc_range(flag.getUsers()))
    store->erase();
  flag.getDefiningOp()->erase();
}

Value Lowering::noneTaken(const Jumps &jumps) {
  Value taken = b.integer(b.getI1Type(), 0);
  for (auto [possible, flag] :
       {std::pair(jumps.breaks, frame.broken), std::pair(jumps.continues, frame.continued),
        std::pair(jumps.returns, frame.returned)})
    if (possible)
      taken = b.createOrFold<arith::OrIOp>(memref::LoadOp::create(b, flag), taken);
  for (const clang::LabelDecl *label : jumps.labels)
    if (Value flag = frame.skipping.lookup(label))
      taken = b.createOrFold<arith::OrIOp>(memref::LoadOp::create(b, flag), taken);
  return logicalNot(b, taken);
}

void Lowering::branch(Value test, function_ref<void()> whenTrue, function_ref<void()> whenFalse,
                      const Twine &text) {
  if (std::optional<int64_t> known = constantOf(test)) {
    if (function_ref<void()> taken = *known ? whenTrue : whenFalse)
      taken();
    return;
  }
  OpBuilder::InsertionGuard guard(b);
  auto op = scf::IfOp::create(b, test, /*withElseRegion=*/static_cast<bool>(whenFalse));
  markText(op, text);
  b.setInsertionPointToStart(op.thenBlock());
  whenTrue();
  if (whenFalse) {
    b.setInsertionPointToStart(op.elseBlock());
    whenFalse();
  }
}

/// Where one arm always jumps, `rest` goes into the other. So `if (c) continue;` needs no flag, and
/// its condition stays visible to analysis.
void Lowering::ifStatement(const clang::IfStmt *stmt, ArrayRef<const Stmt *> rest) {
  At at(b, stmt->getIfLoc());
  statement(stmt->getInit());
  statement(stmt->getConditionVariableDeclStmt());
  auto arm = [&](const Stmt *body) {
    SmallVector<const Stmt *> stmts = {body};
    stmts.append(rest.begin(), rest.end());
    sequence(stmts);
  };
  if (stmt->isConsteval())
    return arm(stmt->isNegatedConsteval() ? stmt->getThen() : stmt->getElse());
  auto whenFalse = [&] { arm(stmt->getElse()); };
  branch(
      condition(stmt->getCond()), [&] { arm(stmt->getThen()); },
      stmt->getElse() || !rest.empty() ? function_ref<void()>(whenFalse) : nullptr,
      b.text(stmt->getCond()));
}

/// To what comes before it, a label is what the end of a loop's body is to `continue`. Returns
/// false if no `goto` leads forward to one of these statements.
bool Lowering::sequenceWithLabel(ArrayRef<const Stmt *> stmts) {
  ArrayRef<const Stmt *> head = stmts;
  Jumps jumps;
  SmallVector<const clang::LabelDecl *> labels;
  while (labels.empty() && !head.empty()) {
    const auto *label = dyn_cast_if_present<clang::LabelStmt>(head.consume_back());
    if (label)
      jumps = jumpsOutOf(head);
    for (; label; label = dyn_cast<clang::LabelStmt>(label->getSubStmt()))
      if (llvm::is_contained(jumps.labels, label->getDecl()))
        labels.push_back(label->getDecl());
  }
  if (labels.empty())
    return false;
  ArrayRef<const Stmt *> tail = stmts.drop_front(head.size());
  At at(b, tail.front()->getBeginLoc());
  auto isKept = [&](const clang::Decl *decl) {
    return isa<VarDecl>(decl) && llvm::any_of(tail, [&](const Stmt *later) {
             return Uses(later).mentions(cast<VarDecl>(decl));
           });
  };
  for (const Stmt *stmt : head.drop_until([](const Stmt *s) { return !!jumpsOutOf(s); }))
    if (const auto *skipped = dyn_cast_if_present<clang::DeclStmt>(stmt);
        skipped && llvm::any_of(skipped->decls(), isKept))
      b.refuse("a jump passes the declaration of a variable that is used after this label; "
               "declare it before the jump");

  Value flag = newFlag("skipping", true);
  for (const clang::LabelDecl *label : labels) {
    frame.skipping[label] = flag;
    llvm::erase(jumps.labels, label);
  }
  sequence(head);
  for (const clang::LabelDecl *label : labels)
    frame.skipping.erase(label);
  dropIfUnread(flag);
  branch(noneTaken(jumps), [&] { sequence(tail); });
  return true;
}

void Lowering::sequence(ArrayRef<const Stmt *> stmts) {
  if (sequenceWithLabel(stmts) || failure(stmts))
    return;
  while (!stmts.empty()) {
    const Stmt *stmt = stmts.consume_front();
    Jumps jumps = jumpsOutOf(stmt);
    if (!jumps) {
      statement(stmt);
      continue;
    }
    if (stmts.empty() || alwaysJumps(stmt))
      return statement(stmt);
    if (isa<clang::CompoundStmt, clang::LabelStmt>(stmt)) {
      SmallVector<const Stmt *> spliced(stmt->children());
      spliced.append(stmts.begin(), stmts.end());
      return sequence(spliced);
    }
    const auto *choice = dyn_cast<clang::IfStmt>(stmt);
    if (choice && (alwaysJumps(choice->getThen()) || alwaysJumps(choice->getElse())))
      return ifStatement(choice, stmts);
    statement(stmt);
    At at(b, stmt->getBeginLoc());
    return branch(noneTaken(jumps), [&] { sequence(stmts); });
  }
}

/// Becomes a chain of branches, each with its own copy of the cases that it falls through to.
void Lowering::switchStatement(const clang::SwitchStmt *stmt) {
  statement(stmt->getInit());
  statement(stmt->getConditionVariableDeclStmt());
  Number selector = number(stmt->getCond());

  SmallVector<const Stmt *> body = {stmt->getBody()};
  if (isa<clang::CompoundStmt>(body[0]))
    body.assign(stmt->getBody()->child_begin(), stmt->getBody()->child_end());
  struct Entry {
    Value matches;
    size_t position;
    std::string text;
  };
  SmallVector<Entry> entries;
  size_t defaultEntry = body.size();
  llvm::SmallPtrSet<const Stmt *, 8> labels;
  for (auto [position, item] : llvm::enumerate(body)) {
    Value matches;
    SmallVector<std::string> cases;
    while (const auto *label = dyn_cast<clang::SwitchCase>(item)) {
      labels.insert(label);
      item = label->getSubStmt();
      const auto *entry = dyn_cast<clang::CaseStmt>(label);
      if (!entry) {
        defaultEntry = position;
        continue;
      }
      auto test = [&](clang::BinaryOperatorKind op, const Expr *bound) {
        return compare(b, op, selector, {convert(b, number(bound), selector.type), selector.type});
      };
      Value match = test(entry->getRHS() ? clang::BO_GE : clang::BO_EQ, entry->getLHS());
      if (entry->getRHS())
        match = arith::AndIOp::create(b, match, test(clang::BO_LE, entry->getRHS()));
      cases.push_back(b.text(stmt->getCond()) + " == " + b.text(entry->getLHS()) +
                      (entry->getRHS() ? " ... " + b.text(entry->getRHS()) : ""));
      matches = matches ? arith::OrIOp::create(b, matches, match) : match;
    }
    if (matches)
      entries.push_back({matches, position, llvm::join(cases, " || ")});
  }
  for (const auto *label = stmt->getSwitchCaseList(); label; label = label->getNextSwitchCase()) {
    At at(b, label->getBeginLoc());
    if (!labels.contains(label))
      b.refuse("this label is inside another statement; put it directly in its 'switch'");
  }

  llvm::SaveAndRestore outer(frame.broken, newFlag("broken", true));
  auto enter = [&](size_t position) {
    for (const Stmt *skipped : ArrayRef(body).take_front(position))
      if (const auto *declarations = dyn_cast<clang::DeclStmt>(skipped))
        for (const clang::Decl *decl : declarations->decls())
          if (const auto *local = dyn_cast<VarDecl>(decl); local && local->hasLocalStorage())
            variables[local] = memory.local(local->getName(), local->getType());
    sequence(ArrayRef(body).drop_front(position));
  };
  auto chain = [&](auto &self, size_t entry) -> void {
    if (entry == entries.size())
      return enter(defaultEntry);
    branch(
        entries[entry].matches, [&] { enter(entries[entry].position); },
        [&] { self(self, entry + 1); }, entries[entry].text);
  };
  chain(chain, 0);
  dropIfUnread(frame.broken);
}

void Lowering::returnStatement(const clang::ReturnStmt *stmt) {
  const Expr *result = stmt->getRetValue();
  if (result && frame.result) {
    llvm::SaveAndRestore<Operation *> mark(sourceMark, nullptr);
    markSource(b.text(stmt));
    memory.store(*frame.result, returnedValue(result));
  } else if (result) {
    expressionStatement(result);
  }
  setFlag(frame.returned, "return");
}

/// Whether this is a call whose own assignments get the marks.
static bool marksItself(const Expr *statement) {
  const auto *call = dyn_cast<clang::CallExpr>(statement);
  if (!call || isStructAssignment(call))
    return false;
  const FunctionDecl *callee = call->getDirectCallee();
  return !callee || blockCallOf(call, callee) ||
         (callee->hasBody() && (!isLibraryCode(callee) || Uses(callee->getDefinition()).hasLoop()));
}

void Lowering::expressionStatement(const Expr *expr) {
  for (const Expr *part : operandsOf(clang::BO_Comma, expr)) {
    if (!part->HasSideEffects(b.ast))
      continue;
    At at(b, part->getBeginLoc());
    llvm::SaveAndRestore<Operation *> mark(sourceMark, nullptr);
    llvm::SaveAndRestore whole(wholeStatement, part->IgnoreImplicit());
    if (!marksItself(wholeStatement))
      markSource(b.text(part));
    discard(part);
  }
}

void Lowering::statement(const Stmt *stmt) {
  if (!stmt || isa<clang::NullStmt>(stmt))
    return;
  At at(b, stmt->getBeginLoc());
  if (const auto *expr = dyn_cast<Expr>(stmt))
    return expressionStatement(expr);
  // `checkOpenMP` has made sure that the directive leaves the result as it is.
  if (const auto *directive = dyn_cast<clang::OMPExecutableDirective>(stmt)) {
    frame.directives.push_back(directive);
    sequence(partsOf(stmt));
    return frame.directives.pop_back();
  }
  switch (stmt->getStmtClass()) {
  case Stmt::CompoundStmtClass:
  case Stmt::AttributedStmtClass:
  case Stmt::LabelStmtClass:
    return sequence(SmallVector<const Stmt *>(stmt->children()));
  case Stmt::DeclStmtClass:
    for (const clang::Decl *decl : cast<clang::DeclStmt>(stmt)->decls())
      declare(decl);
    return;
  case Stmt::IfStmtClass:
    return ifStatement(cast<clang::IfStmt>(stmt), {});
  case Stmt::SwitchStmtClass:
    return switchStatement(cast<clang::SwitchStmt>(stmt));
  case Stmt::ForStmtClass:
    return forStatement(cast<clang::ForStmt>(stmt));
  case Stmt::CXXForRangeStmtClass:
    return rangeFor(cast<clang::CXXForRangeStmt>(stmt));
  case Stmt::WhileStmtClass:
    return whileStatement(cast<clang::WhileStmt>(stmt));
  case Stmt::DoStmtClass: {
    const auto *loop = cast<clang::DoStmt>(stmt);
    return whileLoop(loop->getCond(), loop->getBody(), nullptr, /*testsFirst=*/false);
  }
  case Stmt::BreakStmtClass:
    return setFlag(frame.broken, "break");
  case Stmt::ContinueStmtClass:
    return setFlag(frame.continued, "continue");
  case Stmt::ReturnStmtClass:
    return returnStatement(cast<clang::ReturnStmt>(stmt));
  case Stmt::GotoStmtClass:
    if (Value flag = frame.skipping.lookup(cast<clang::GotoStmt>(stmt)->getLabel()))
      return setFlag(flag, b.text(stmt));
    [[fallthrough]];
  case Stmt::IndirectGotoStmtClass:
    b.refuse("a 'goto' can only lead forward, to a statement of a block that it is in; use a loop");
  case Stmt::GCCAsmStmtClass:
    b.refuse("inline assembly cannot run on the GPU; write it in C");
  default:
    b.refuse("this statement is not supported; use C's loops, branches and assignments");
  }
}

} // namespace gpuopt::frontend
