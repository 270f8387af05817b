// The host code of a whole file is compiled without OpenMP's directives. A team that it starts
// itself then has one thread, which OpenMP allows. But the rest of the program still has real
// teams, whose threads may call into the file.

#include "Teams.h"

#include "Syntax.h"

#include "clang/AST/Attr.h"
#include "clang/AST/StmtOpenMP.h"

using namespace clang;

namespace gpuopt::frontend {

static constexpr llvm::StringLiteral wayOut =
    ", but gpuopt compiles this file without OpenMP's threads; move the functions for the GPU to a "
    "file of their own";

static void checkShared(Emitter &b, const Decl *decl, SourceLocation use) {
  if (!isa<VarDecl>(decl) || !decl->getMostRecentDecl()->hasAttr<OMPThreadPrivateDeclAttr>())
    return;
  At at(b, use);
  b.refuse("each thread has its own '" + cast<VarDecl>(decl)->getName() + "'" + wayOut);
}

static void checkDefinitions(Emitter &b, const DeclContext *scope) {
  for (const Decl *decl : scope->decls()) {
    if (isa<LinkageSpecDecl, NamespaceDecl>(decl))
      checkDefinitions(b, cast<DeclContext>(decl));
    else if (const auto *variable = dyn_cast<VarDecl>(decl);
             variable && variable->isThisDeclarationADefinition() != VarDecl::DeclarationOnly)
      checkShared(b, variable, variable->getLocation());
  }
}

/// Sets `first` to the first directive that starts a team.
static void checkBelow(Emitter &b, const Stmt *stmt, bool isInTeam, const Stmt *&first) {
  if (const auto *reference = dyn_cast<DeclRefExpr>(stmt))
    checkShared(b, reference->getDecl(), reference->getLocation());
  if (const auto *directive = dyn_cast<OMPExecutableDirective>(stmt)) {
    OpenMPDirectiveKind kind = directive->getDirectiveKind();
    isInTeam |= isOpenMPParallelDirective(kind);
    if (isInTeam && !first)
      first = stmt;
    if (!isInTeam && !isa<OMPSimdDirective, OMPUnrollDirective>(stmt)) {
      At at(b, stmt->getBeginLoc());
      b.refuse("'#pragma omp " + getOpenMPDirectiveName(kind, b.ast.getLangOpts().OpenMP) +
               "' is outside 'parallel', so it acts on its caller's threads" + wayOut);
    }
  }
  for (const Stmt *part : partsOf(stmt))
    if (part)
      checkBelow(b, part, isInTeam, first);
}

const Stmt *checkCallableInTeam(Emitter &b, ArrayRef<const FunctionDecl *> functions) {
  llvm::SetVector<const FunctionDecl *> all(llvm::from_range, functions);
  for (const FunctionDecl *function : functions)
    all.insert_range(Uses(function).callees());
  const Stmt *first = nullptr;
  for (const FunctionDecl *function : all)
    if (const Stmt *body = function->getBody())
      checkBelow(b, body, /*isInTeam=*/false, first);
  return first;
}

void checkTeamOfOne(Emitter &b, ArrayRef<const FunctionDecl *> functions) {
  checkDefinitions(b, b.ast.getTranslationUnitDecl());
  if (const Stmt *first = checkCallableInTeam(b, functions))
    mlir::emitRemark(b.locate(first->getBeginLoc()),
                     "what stays on the host in this file has no OpenMP threads; keep loops that "
                     "need them in another file");
}

} // namespace gpuopt::frontend
