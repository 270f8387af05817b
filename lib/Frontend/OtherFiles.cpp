// Callees that are defined in another file. Each such file is read with its own flags, and Clang's
// importer copies the callee into the main file's AST, where it is inlined like any helper. The
// host code never sees these copies: it goes on calling the program's own function.

#include "OtherFiles.h"

#include "CompileCommands.h"
#include "Linkage.h"
#include "Teams.h"

#include "gpuopt/Dialect/Language.h"

#include "clang/AST/ASTImporter.h"
#include "clang/AST/ASTImporterSharedState.h"
#include "clang/AST/Mangle.h"
#include "clang/Lex/Lexer.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <deque>
#include <set>

using namespace clang;

namespace gpuopt::frontend {
namespace {

class Importer : public ASTImporter {
public:
  Importer(ASTUnit &to, ASTUnit &from, std::shared_ptr<ASTImporterSharedState> state)
      : ASTImporter(to.getASTContext(), to.getFileManager(), from.getASTContext(),
                    from.getFileManager(), /*MinimalImport=*/false, std::move(state)),
        firstOffset(to.getSourceManager().getNextLocalOffset()) {}

  /// A declaration that the main file already had keeps its location.
  void Imported(Decl *, Decl *copy) override {
    if (isa<FunctionDecl, VarDecl>(copy) && !isa<ParmVarDecl>(copy) &&
        !getToContext().getSourceManager().isBeforeInSLocAddrSpace(copy->getLocation(),
                                                                   firstOffset))
      markImported(copy);
  }

private:
  SourceLocation::UIntTy firstOffset;
};

struct OtherFile {
  std::string path;
  /// Whether the user has named it, and not just the compilation database.
  bool isNamed;
  std::unique_ptr<llvm::MemoryBuffer> text = nullptr;
  bool isRead = false, isNeeded = false;
  /// Read without OpenMP's directives, and with them if the project follows them.
  std::unique_ptr<SourceFile> source = nullptr, threaded = nullptr;
  std::unique_ptr<Importer> importer = nullptr;
};

/// Whether `name(...)` is followed by something that may begin a body. This spares reading most
/// files of a large project.
bool mayDefine(StringRef text, const FunctionDecl *function, const LangOptions &language) {
  std::string name = function->getNameAsString();
  if (!function->getIdentifier())
    return text.contains(isa<CXXConstructorDecl, CXXDestructorDecl>(function) ? "::" + name
                                                                              : "operator");
  if (!text.contains(name))
    return false;
  Lexer lexer(SourceLocation(), language, text.begin(), text.begin(), text.end());
  Token token;
  auto next = [&] { return lexer.LexFromRawLexer(token), token.isNot(tok::eof); };
  while (next()) {
    if (token.isNot(tok::raw_identifier) || token.getRawIdentifier() != name || !next())
      continue;
    // The name may be a macro's argument, as where it is mangled for Fortran.
    if (token.isOneOf(tok::r_paren, tok::comma) || (token.is(tok::l_paren) && [&] {
          for (int depth = 1; depth && next();)
            depth += int(token.is(tok::l_paren)) - int(token.is(tok::r_paren));
          return next() && token.isOneOf(tok::l_brace, tok::raw_identifier, tok::arrow, tok::hash);
        }()))
      return true;
  }
  return false;
}

/// Why lowering, which follows the main file's rules, cannot take code from `other`.
std::optional<StringRef> mismatch(const SourceFile &file, const SourceFile &other) {
  const LangOptions &own = file.ast().getLangOpts(), &others = other.ast().getLangOpts();
  if (own.CPlusPlus != others.CPlusPlus)
    return "that file is in another language; define it in a header";
  if (own.CharIsSigned != others.CharIsSigned ||
      own.isSignedOverflowDefined() != others.isSignedOverflowDefined())
    return "that file is compiled with other rules for integers; give both the same flags";
  return std::nullopt;
}

/// The function of `source` that the linker would take for `callee`.
const FunctionDecl *findDefinition(const SourceFile &source, const FunctionDecl *callee) {
  std::string name = callee->getNameAsString();
  for (const FunctionDecl *function : source.functions())
    if (function->getNameAsString() == name && !function->isInvalidDecl() &&
        source.ast().GetGVALinkageForFunction(function) == GVA_StrongExternal &&
        ASTNameGenerator(source.ast()).getName(function) ==
            ASTNameGenerator(callee->getASTContext()).getName(callee))
      return function;
  return nullptr;
}

class CalleeFinder {
public:
  CalleeFinder(Emitter &b, SourceFile &file, const ImportOptions &options)
      : b(b), file(file), options(options) {}

  bool run(ArrayRef<const FunctionDecl *> roots);

private:
  void listFiles();
  const FunctionDecl *definitionIn(OtherFile &other, const FunctionDecl *callee);
  std::optional<std::string> copy(OtherFile &other, const FunctionDecl *definition);
  void define(const FunctionDecl *callee);

  Emitter &b;
  SourceFile &file;
  const ImportOptions &options;
  std::deque<OtherFile> others;
  std::shared_ptr<ASTImporterSharedState> state;
  /// Functions of the main AST whose callees have yet to be looked for.
  SmallVector<const FunctionDecl *> waiting;
};

void CalleeFinder::listFiles() {
  std::set<llvm::sys::fs::UniqueID> seen;
  auto isNew = [&](StringRef path) {
    llvm::sys::fs::UniqueID id;
    return !llvm::sys::fs::getUniqueID(path, id) && seen.insert(id).second;
  };
  isNew(file.path);
  for (const std::string &path : options.otherFiles)
    if (isNew(path))
      others.push_back({path, /*isNamed=*/true});
  if (options.compileCommands.empty())
    return;
  mlir::FailureOr<std::vector<std::string>> paths =
      filesOfDatabase(options.compileCommands, b.getLoc());
  if (failed(paths))
    throw Refusal();
  for (const std::string &path : *paths)
    if (llvm::sys::fs::is_regular_file(path) && isNew(path))
      others.push_back({path, /*isNamed=*/false});
}

const FunctionDecl *CalleeFinder::definitionIn(OtherFile &other, const FunctionDecl *callee) {
  if (!other.isRead && !other.isNamed) {
    if (!other.text)
      if (auto text = llvm::MemoryBuffer::getFile(other.path))
        other.text = std::move(*text);
    if (!other.text || !mayDefine(other.text->getBuffer(), callee, b.ast.getLangOpts()))
      return nullptr;
  }
  if (!std::exchange(other.isRead, true)) {
    mlir::ScopedDiagnosticHandler silent(
        b.getContext(), [&](mlir::Diagnostic &) { return mlir::success(!other.isNamed); });
    other.source = file.readOther(other.path, options, b.getLoc(), /*isForImporter=*/true);
    if (other.source && other.source->project.hasOpenMP)
      other.threaded = file.readOther(other.path, options, b.getLoc(), /*isForImporter=*/false);
    if (!other.source && other.isNamed)
      throw Refusal();
  }
  return other.source ? findDefinition(*other.source, callee) : nullptr;
}

/// Returns why not, if it cannot.
std::optional<std::string> CalleeFinder::copy(OtherFile &other, const FunctionDecl *definition) {
  SourceFile &source = *other.source;
  std::string cause;
  mlir::ScopedDiagnosticHandler keeper(b.getContext(), [&](mlir::Diagnostic &diagnostic) {
    if (cause.empty())
      cause = diagnostic.str();
  });
  try {
    Emitter reader = source.emitter(other.path, b.getLoc());
    source.check(reader, definition);
    Dependencies used = dependenciesOf(definition);
    source.check(reader, used.defined);
    if (const FunctionDecl *twin =
            other.threaded ? findDefinition(*other.threaded, definition) : nullptr) {
      Emitter follower = other.threaded->emitter(other.path, b.getLoc());
      Dependencies followed = dependenciesOf(twin);
      other.threaded->check(follower, followed.defined);
      checkCallableInTeam(follower, followed.defined);
    }
    for (const VarDecl *variable : used.variables)
      checkSharable(reader, variable);
    // Only the host can run these.
    for (const VarDecl *variable : used.variables)
      if (!isConstantVariable(variable) &&
          source.ast().getSourceManager().isInSystemHeader(variable->getLocation()))
        return "it uses '" + variable->getNameAsString() + "'; do input and output in the caller";
  } catch (const Refusal &) {
    return cause;
  }
  if (std::optional<StringRef> difference = mismatch(file, source))
    return difference->str();

  if (!state)
    state = std::make_shared<ASTImporterSharedState>(*b.ast.getTranslationUnitDecl());
  if (!other.importer)
    other.importer = std::make_unique<Importer>(*file.unit, *source.unit, state);
  // A failure would otherwise count as an error in the main file.
  b.ast.getDiagnostics().setSuppressAllDiagnostics(true);
  source.ast().getDiagnostics().setSuppressAllDiagnostics(true);
  llvm::Expected<Decl *> copy = other.importer->Import(const_cast<FunctionDecl *>(definition));
  if (!copy) {
    llvm::handleAllErrors(copy.takeError(), [&](const ASTImportError &error) {
      cause = error.Error == ASTImportError::NameConflict
                  ? "the two files declare it, or something that it uses, differently; let both "
                    "include one header"
                  : "Clang cannot carry all of its syntax into another file; define it in a header";
    });
    return cause;
  }
  if (!file.compilerTest)
    file.compilerTest = source.compilerTest;
  waiting.push_back(cast<FunctionDecl>(*copy));
  return std::nullopt;
}

void CalleeFinder::define(const FunctionDecl *callee) {
  SmallVector<std::pair<OtherFile *, const FunctionDecl *>> found;
  // The files that the user has named come first.
  for (OtherFile &other : others)
    if (other.isNamed || found.empty() || !found[0].first->isNamed)
      if (const FunctionDecl *definition = definitionIn(other, callee))
        found.emplace_back(&other, definition);
  if (found.empty())
    return;
  auto [other, definition] = found[0];
  std::string where = "is defined in '" + other->path + "'";
  if (found.size() > 1)
    return explainUndefined(callee, where + " and in '" + found[1].first->path +
                                        "'; name the right one alone with --with");
  other->isNeeded = true;
  if (std::optional<std::string> cause = copy(*other, definition))
    explainUndefined(callee, where + ", and cannot run on the GPU: " + *cause);
  else if (!callee->getDefinition())
    explainUndefined(callee, where + " with another type; declare it in a header of both files");
}

bool CalleeFinder::run(ArrayRef<const FunctionDecl *> roots) {
  llvm::SmallPtrSet<const FunctionDecl *, 16> tried;
  for (waiting.assign(roots); !waiting.empty();)
    for (const FunctionDecl *callee : dependenciesOf(waiting.pop_back_val()).undefined) {
      if (tried.empty())
        listFiles();
      if (tried.insert(callee->getCanonicalDecl()).second && !callee->getDefinition())
        define(callee);
    }
  for (const OtherFile &other : others) {
    if (!other.isNeeded)
      continue;
    addOtherSource(file.project.flags, {other.source->path, other.source->project.flags});
    if (options.headers) {
      options.headers->push_back(other.path);
      other.source->listHeaders(*options.headers);
    }
  }
  return state != nullptr;
}

} // namespace

bool importCallees(Emitter &b, SourceFile &file, ArrayRef<const FunctionDecl *> roots,
                   const ImportOptions &options) {
  for (const std::string &path : options.otherFiles) {
    if (!llvm::sys::fs::is_regular_file(path)) {
      mlir::emitError(mlir::UnknownLoc::get(b.getContext()))
          << "--with names '" << path << "', which is no file";
      throw Refusal();
    }
    if (options.flagFiles)
      options.flagFiles->push_back(path);
  }
  return (!options.otherFiles.empty() || !options.compileCommands.empty()) &&
         CalleeFinder(b, file, options).run(roots);
}

} // namespace gpuopt::frontend
