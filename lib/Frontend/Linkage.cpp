#include "Linkage.h"

#include "Arithmetic.h"
#include "Syntax.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;

namespace gpuopt::frontend {

static bool isInSystemHeader(const Decl *decl) {
  return decl->getASTContext().getSourceManager().isInSystemHeader(decl->getLocation());
}

bool isFromLibrary(const FunctionDecl *callee) {
  const FunctionDecl *definition = callee->getDefinition();
  if (!callee->getIdentifier() || (definition && !isInSystemHeader(definition)))
    return false;
  if (callee->getName().starts_with("__builtin_") || callee->isInStdNamespace())
    return true;
  const ASTContext &ast = callee->getASTContext();
  StringRef name = callee->getName();
  const auto *label = callee->getMostRecentDecl()->getAttr<AsmLabelAttr>();
  if (!callee->isExternC() || (label && label->getLabel() != name &&
                               !ast.getSourceManager().isInSystemHeader(label->getLocation())))
    return false;
  // The declaration may be the user's own, as in old sources. Clang lacks some forms for `float`.
  auto isBuiltin = [&](StringRef stem) {
    return ast.Idents.get(("__builtin_" + stem).str()).getBuiltinID() != 0;
  };
  return isBuiltin(name) || (isInSystemHeader(callee) && name.consume_back("f") && isBuiltin(name));
}

bool isStdExtreme(const CallExpr *call) {
  const FunctionDecl *callee = call->getDirectCallee();
  return callee && isFromLibrary(callee) && call->getNumArgs() == 2 && isNumber(call->getType()) &&
         call->isGLValue() && (callee->getName() == "min" || callee->getName() == "max");
}

bool hidesBuiltin(const FunctionDecl *function) {
  return function->getBuiltinID() && function->isExternC() && !isFromLibrary(function);
}

void checkReplaceable(Emitter &b, const FunctionDecl *function) {
  std::string name = "'" + function->getNameAsString() + "'";
  const FunctionDecl *last = function->getMostRecentDecl();
  if (last->hasAttr<AsmLabelAttr>())
    b.refuse(name + " has another name in the object file, which its library would lack; remove " +
             "the 'asm' label");
  if (last->hasAttr<ConstructorAttr>() || last->hasAttr<DestructorAttr>())
    b.refuse(name + " runs without a call, which its library would not; call it from a function " +
             "that has the attribute");
  if (function->getType()->castAs<FunctionType>()->getCallConv() != CC_C)
    b.refuse(name + " has a calling convention of its own; remove the attribute");
  if (function->isMultiVersion() && !function->isTargetClonesMultiVersion())
    b.refuse(name + " has versions for several CPUs; give this version a name of its own");
}

void checkInlinable(Emitter &b, const FunctionDecl *definition) {
  std::string name = "'" + definition->getNameAsString() + "'";
  if (definition->getMostRecentDecl()->isWeak() || definition->isWeak())
    b.refuse(name + " is weak, so the program may replace it; remove 'weak', or call a function " +
             "that is not");
  if (definition->isMultiVersion() && !definition->isTargetClonesMultiVersion())
    b.refuse(name + " has versions for several CPUs; call one version by a name of its own");
  if (b.ast.GetGVALinkageForFunction(definition) != GVA_AvailableExternally)
    return;
  // A compiler may choose an inline definition over the external one, unless it is told not to.
  bool isRedefined = llvm::any_of(definition->redecls(), [&](const FunctionDecl *other) {
    return other != definition && other->doesThisDeclarationHaveABody();
  });
  if (isRedefined || definition->hasAttr<NoInlineAttr>())
    b.refuse("calls of " + name + " reach another definition than its inline one; keep one " +
             "definition, and make it 'static inline'");
}

bool isConstantVariable(const VarDecl *variable) {
  const ASTContext &ast = variable->getASTContext();
  const CXXRecordDecl *record = ast.getBaseElementType(variable->getType())->getAsCXXRecordDecl();
  return variable->getType().isConstant(ast) && !variable->getMostRecentDecl()->isWeak() &&
         !(record && record->hasDefinition() && record->hasMutableFields());
}

static bool hasDynamicInitializer(const VarDecl *variable) {
  const Expr *init = variable->getInit();
  if (!init || init->isValueDependent() || !variable->getASTContext().getLangOpts().CPlusPlus)
    return false;
  const auto *construct = dyn_cast<CXXConstructExpr>(init);
  bool doesNothing =
      construct && !construct->getNumArgs() && construct->getConstructor()->isTrivial();
  return !doesNothing && !variable->hasConstantInitialization();
}

void checkReachable(Emitter &b, const VarDecl *variable) {
  std::string name = "'" + variable->getNameAsString() + "'";
  const VarDecl *last = variable->getMostRecentDecl(), *definition = variable->getDefinition();
  if (isImported(variable->getCanonicalDecl()))
    b.refuse("only another file declares " + name + "; declare it in this one too");
  if (variable->isStaticLocal())
    b.refuse("the static variable " + name +
             " keeps its value between calls; make it const, with a constant initialiser, or pass "
             "it as a parameter");
  if (definition && hasDynamicInitializer(definition))
    b.refuse(name + " gets its value when the program starts, from code that the generated " +
             "library leaves out; give it a constant initialiser, define it in another file, or " +
             "pass it as a parameter");
  if (!variable->isExternallyVisible())
    b.refuse(name + " is static, so the generated library cannot reach it; make it a " +
             "const table, remove 'static', or pass it as a parameter");
  if (variable->getTLSKind() || last->hasAttr<OMPThreadPrivateDeclAttr>() ||
      variable->getType()->isReferenceType() || isa<VarTemplateSpecializationDecl>(variable) ||
      !(variable->isExternC() ||
        variable->getDeclContext()->getRedeclContext()->isTranslationUnit()))
    b.refuse(name + " is not a plain file-scope variable; pass it as a parameter");
  if (last->hasAttr<AliasAttr>() || last->hasAttr<AsmLabelAttr>())
    b.refuse(name + " stands for another symbol; use that one, or pass it as a parameter");
  if (last->isWeak() && variable->hasDefinition() == VarDecl::DeclarationOnly)
    b.refuse(name + " is weak, so the program may lack it; remove 'weak', or pass it as a " +
             "parameter");
  if (variable->getName().starts_with_insensitive("gpuopt_"))
    b.refuse("names that begin with 'gpuopt_' belong to the generated library; rename " + name);
}

namespace {

/// The functions and static variables that can be reached from some, through bodies and
/// initialisers.
class Reach {
public:
  void add(const Decl *decl);
  void addDestructor(QualType type);
  /// No path leads through `decl`.
  void exclude(const Decl *decl) { seen.insert(decl->getCanonicalDecl()); }

  llvm::SetVector<const VarDecl *> variables;
  /// Those of `variables` of which more than the value is used.
  llvm::SmallPtrSet<const VarDecl *, 8> written;
  /// One of the user's that is defined elsewhere, and so may do anything.
  const FunctionDecl *unknown = nullptr;
  /// The user's, apart from those that the compiler writes.
  SmallVector<const FunctionDecl *> functions;

private:
  void visit(const Stmt *stmt, bool isRead);

  llvm::SmallPtrSet<const Decl *, 16> seen;
};

void Reach::addDestructor(QualType type) {
  const CXXRecordDecl *record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition() || record->hasTrivialDestructor() ||
      !seen.insert(record).second)
    return;
  add(record->getDestructor());
  for (const FieldDecl *field : record->fields())
    addDestructor(field->getType());
  for (const CXXBaseSpecifier &base : record->bases())
    addDestructor(base.getType());
}

void Reach::add(const Decl *decl) {
  if (!decl || !seen.insert(decl->getCanonicalDecl()).second)
    return;
  if (const auto *variable = dyn_cast<VarDecl>(decl)) {
    addDestructor(variable->getType());
    if (variable->hasGlobalStorage()) {
      variables.insert(variable->getCanonicalDecl());
      visit(variable->getAnyInitializer(), /*isRead=*/false);
    }
  }
  const auto *function = dyn_cast<FunctionDecl>(decl);
  if (!function)
    return;
  const FunctionDecl *definition = function->getDefinition();
  const auto *method = dyn_cast<CXXMethodDecl>(function);
  bool isOpen = !definition || function->isWeak() || (method && method->isVirtual());
  if (!function->isImplicit() && !function->isDefaulted() &&
      !isInSystemHeader(function->getFirstDecl())) {
    functions.push_back(function);
    if (isOpen && !isFromLibrary(function))
      unknown = function;
  }
  if (const auto *constructor = dyn_cast_if_present<CXXConstructorDecl>(definition))
    for (const CXXCtorInitializer *init : constructor->inits())
      visit(init->getInit(), /*isRead=*/false);
  visit(function->getBody(), /*isRead=*/false);
}

void Reach::visit(const Stmt *stmt, bool isRead) {
  if (!stmt || isa<UnaryExprOrTypeTraitExpr>(stmt))
    return;
  if (const auto *reference = dyn_cast<DeclRefExpr>(stmt)) {
    if (const VarDecl *variable = variableOf(reference);
        variable && !isRead && !isConstantVariable(variable))
      written.insert(variable->getCanonicalDecl());
    add(reference->getDecl());
  } else if (const auto *member = dyn_cast<MemberExpr>(stmt)) {
    add(member->getMemberDecl());
  } else if (const auto *construct = dyn_cast<CXXConstructExpr>(stmt)) {
    add(construct->getConstructor());
    addDestructor(construct->getType());
  } else if (const auto *declarations = dyn_cast<DeclStmt>(stmt)) {
    for (const Decl *decl : declarations->decls())
      add(decl);
  }
  // What a pointer that is read points to may still be written.
  const auto *cast = dyn_cast<ImplicitCastExpr>(stmt);
  if (cast && cast->getCastKind() == CK_LValueToRValue)
    isRead = isNumber(cast->getType());
  else if (!cast && !isa<ParenExpr, MemberExpr, ArraySubscriptExpr>(stmt))
    isRead = false;
  for (const Stmt *child : partsOf(stmt))
    visit(child, isRead);
}

} // namespace

Dependencies dependenciesOf(const FunctionDecl *function) {
  Reach reach;
  reach.add(function);
  Dependencies result{{}, {}, llvm::to_vector(reach.variables)};
  for (const FunctionDecl *used : reach.functions)
    if (const FunctionDecl *definition = nullptr; used->getBody(definition))
      result.defined.push_back(definition);
    else if (!used->isDefined())
      result.undefined.push_back(used);
  return result;
}

static constexpr llvm::StringLiteral importedNote = "gpuopt.imported",
                                     undefinedNote = "gpuopt.undefined ";

static void addNote(Decl *decl, const llvm::Twine &note) {
  decl->addAttr(AnnotateAttr::CreateImplicit(decl->getASTContext(), note.str(), nullptr, 0));
}

/// The rest of the note that begins with `kind`.
static std::optional<StringRef> findNote(const Decl *decl, StringRef kind) {
  for (const auto *annotation : decl->specific_attrs<AnnotateAttr>())
    if (StringRef note = annotation->getAnnotation(); note.consume_front(kind))
      return note;
  return std::nullopt;
}

bool isImported(const Decl *decl) { return findNote(decl, importedNote).has_value(); }

void markImported(Decl *decl) { addNote(decl, importedNote); }

StringRef whyUndefined(const FunctionDecl *function) {
  return findNote(function->getCanonicalDecl(), undefinedNote).value_or("");
}

void explainUndefined(const FunctionDecl *function, const llvm::Twine &cause) {
  addNote(const_cast<FunctionDecl *>(function->getCanonicalDecl()), undefinedNote + cause);
}

void checkHasSymbol(Emitter &b, const VarDecl *variable) {
  std::string name = "'" + variable->getNameAsString() + "'";
  if (variable->isStaticLocal() || !variable->isExternallyVisible())
    b.refuse(name + " is static, so only its own file can reach it; pass it as a parameter");
  const VarDecl *last = variable->getMostRecentDecl();
  if (last->getTLSKind() || last->hasAttr<OMPThreadPrivateDeclAttr>() || last->isInline() ||
      last->isWeak() || last->getType()->isReferenceType() ||
      isTemplateInstantiation(last->getTemplateSpecializationKind()))
    b.refuse(name + " is not a plain file-scope variable; pass it as a parameter");
}

void checkSharable(Emitter &b, const VarDecl *variable) {
  const VarDecl *definition = variable->getDefinition();
  bool isFixed = isConstantVariable(variable) && !(definition && hasDynamicInitializer(definition));
  if (!isFixed && (variable->isStaticLocal() || !variable->isExternallyVisible()))
    checkHasSymbol(b, variable);
}

static bool runsOutsideMain(const Decl *decl) {
  if (isa<FunctionDecl>(decl))
    return decl->hasBody() && (decl->hasAttr<ConstructorAttr>() || decl->hasAttr<DestructorAttr>());
  const auto *variable = dyn_cast<VarDecl>(decl);
  if (!variable || variable->isThisDeclarationADefinition() == VarDecl::DeclarationOnly)
    return false;
  if (const auto *section = variable->getAttr<SectionAttr>())
    for (StringRef list : {".init_array", ".preinit_array", ".fini_array", ".ctors", ".dtors"})
      if (section->getName().starts_with(list))
        return true;
  return hasDynamicInitializer(variable) || variable->needsDestruction(decl->getASTContext());
}

static void checkStartupIn(Emitter &b, const DeclContext *scope, const Reach &used) {
  for (const Decl *decl : scope->decls()) {
    if (isInSystemHeader(decl) || decl->isTemplated() || decl->isInvalidDecl())
      continue;
    if (isa<LinkageSpecDecl, NamespaceDecl, CXXRecordDecl>(decl))
      checkStartupIn(b, cast<DeclContext>(decl), used);
    if (!runsOutsideMain(decl))
      continue;
    Reach code;
    code.add(decl);
    const auto *object = dyn_cast<VarDecl>(decl);
    if (object)
      code.written.insert(object->getCanonicalDecl());
    bool runsAtExit =
        decl->hasAttr<DestructorAttr>() || (object && object->needsDestruction(b.ast));
    for (const VarDecl *variable : used.variables) {
      bool isTouched =
          code.written.contains(variable) || (runsAtExit && code.variables.contains(variable));
      if (isConstantVariable(variable) || !(isTouched || code.unknown))
        continue;
      At at(b, decl->getLocation());
      b.refuse(llvm::formatv(
          "'{0}' runs code outside 'main' that {1} '{2}', and the generated library leaves that "
          "code out; move '{0}' to another file of the program, or pass '{2}' as a parameter",
          cast<NamedDecl>(decl)->getNameAsString(),
          isTouched ? "uses" : "calls '" + code.unknown->getNameAsString() + "', which may set",
          variable->getName()));
    }
  }
}

void checkStartup(Emitter &b, ArrayRef<const VarDecl *> variables) {
  Reach used;
  for (const VarDecl *variable : variables)
    used.add(variable);
  if (!variables.empty())
    checkStartupIn(b, b.ast.getTranslationUnitDecl(), used);
}

/// Adds all that other files, or the start of the program, can reach.
static void addExports(const DeclContext *scope, Reach &reach) {
  for (const Decl *decl : scope->decls()) {
    if (isInSystemHeader(decl) || decl->isTemplated() || decl->isInvalidDecl() || isImported(decl))
      continue;
    if (isa<LinkageSpecDecl, NamespaceDecl, CXXRecordDecl>(decl))
      addExports(cast<DeclContext>(decl), reach);
    else if (isa<FunctionDecl, VarDecl>(decl) &&
             (cast<NamedDecl>(decl)->isExternallyVisible() || runsOutsideMain(decl)))
      reach.add(decl);
  }
}

void checkSeparable(Emitter &b, const FunctionDecl *function) {
  Reach used, others;
  used.add(function);
  others.exclude(function);
  addExports(b.ast.getTranslationUnitDecl(), others);
  for (const VarDecl *variable : used.variables) {
    if (isInSystemHeader(variable))
      continue;
    At at(b, variable->getLocation());
    std::string name = "'" + variable->getNameAsString() + "'";
    StringRef wayOut = "; keep the file whole with 'gpuopt compile', or pass it as a parameter";
    const VarDecl *definition = variable->getDefinition();
    if (definition && !variable->isStaticLocal() && hasDynamicInitializer(definition))
      b.refuse(name + " gets its value when the program starts, from code that the generated " +
               "library leaves out" + wayOut);
    if (!variable->isExternallyVisible() && others.variables.contains(variable) &&
        (used.written.contains(variable) || others.written.contains(variable)))
      b.refuse(name + " is static and other code of this file uses it too, so the generated " +
               "library would have a second copy" + wayOut);
  }
  checkStartup(b, used.variables.getArrayRef());
}

} // namespace gpuopt::frontend
