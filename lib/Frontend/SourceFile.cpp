// Parses a C or C++ file with the flags of its project, and reports the errors that matter to the
// functions that are wanted.

#include "SourceFile.h"

#include "CompileCommands.h"
#include "CompilerName.h"
#include "Extensions.h"
#include "Linkage.h"
#include "OpenMP.h"
#include "Syntax.h"
#include "gpuopt/Dialect/Language.h"
#include "gpuopt/Limits/InputFile.h"
#include "gpuopt/Support/Paths.h"

#include "clang/Lex/Preprocessor.h"
#include "clang/Tooling/Tooling.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace gpuopt::frontend {

constexpr size_t maxReportedErrors = 10;
constexpr int maxSyntaxDepth = 1024;
constexpr size_t maxKeptErrors = 100000;
constexpr size_t maxTokens = 8'000'000;

/// Keeps Clang's errors, and what its AST leaves out, until it is known which functions matter.
class ErrorLog : public clang::DiagnosticConsumer {
public:
  struct Error {
    clang::SourceLocation where;
    std::string message;
    bool isFatal;
  };

  /// With a `gccVersion`, the user's files take the compiler for that GCC.
  explicit ErrorLog(Watch &watch, StringRef gccVersion = "")
      : watch(watch), gccVersion(gccVersion) {}

  /// Tells the watch which line Clang has reached.
  void BeginSourceFile(const clang::LangOptions &, const clang::Preprocessor *reader) override {
    if (!reader)
      return;
    const clang::SourceManager &sources = reader->getSourceManager();
    auto &preprocessor = const_cast<clang::Preprocessor &>(*reader);
    extensions.attach(preprocessor);
    findCompilerTest(preprocessor, compilerTest);
    if (!gccVersion.empty())
      poseAsGcc(preprocessor, gccVersion);
    preprocessor.setTokenWatcher([&](const clang::Token &token) {
      extensions.read(token);
      hasDirective |= token.is(clang::tok::annot_pragma_openmp);
      auto [file, offset] = sources.getDecomposedExpansionLoc(token.getLocation());
      if (file == sources.getMainFileID() && !token.isOneOf(clang::tok::eof, clang::tok::r_brace))
        watch.place.line = sources.getLineNumber(file, offset);
      if (++tokens > maxTokens)
        Watch::stop(("the file expands to more than " + Twine(maxTokens) +
                     " tokens; look for macros that multiply")
                        .str());
    });
  }

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic &info) override {
    if (level < clang::DiagnosticsEngine::Error)
      return;
    if (errors.size() == maxKeptErrors)
      Watch::stop("the file has too many errors to be C; the first is: ", errors[0].message);
    SmallString<128> message;
    info.FormatDiagnostic(message);
    errors.push_back(
        {info.getLocation(), message.str().str(), level == clang::DiagnosticsEngine::Fatal});
  }

  SmallVector<Error> errors;
  Extensions extensions;
  clang::SourceLocation compilerTest;
  /// Whether it has met one of OpenMP's.
  bool hasDirective = false;

private:
  Watch &watch;
  StringRef gccVersion;
  size_t tokens = 0;
};

namespace {

std::unique_ptr<clang::ASTUnit> parse(StringRef code, StringRef path, const CompilerFlags &project,
                                      ErrorLog &log) {
  std::vector<std::string> arguments = sourceArguments(path, project.flags);
  // This reads all directives, and defines no macro.
  if (project.readsOpenMP)
    arguments.emplace_back("-fopenmp-simd");
  arguments.emplace_back("-ferror-limit=0");
  // Clang finds its own headers from the path of its driver.
  return clang::tooling::buildASTFromCodeWithArgs(
      code, arguments, path, llvmToolPath("clang"),
      std::make_shared<clang::PCHContainerOperations>(),
      clang::tooling::getClangStripDependencyFileAdjuster(), {}, &log);
}

void collectFunctions(const clang::DeclContext *scope, SmallVector<const FunctionDecl *> &found) {
  const clang::SourceManager &sources = scope->getParentASTContext().getSourceManager();
  for (const clang::Decl *decl : scope->decls()) {
    if (sources.isInSystemHeader(decl->getLocation()) || isImported(decl))
      continue;
    const auto *function = dyn_cast<FunctionDecl>(decl);
    if (function && function->doesThisDeclarationHaveABody() && !function->isImplicit() &&
        !function->isTemplated())
      found.push_back(function);
    else if (isa<clang::LinkageSpecDecl, clang::NamespaceDecl, clang::CXXRecordDecl>(decl))
      collectFunctions(cast<clang::DeclContext>(decl), found);
  }
}

/// Lowering recurses, and looks at all that is below a node on its way down.
void checkSyntaxSize(Emitter &b, const FunctionDecl *function) {
  SmallVector<std::pair<const Stmt *, int>> waiting = {{function->getBody(), 0}};
  while (!waiting.empty()) {
    auto [node, depth] = waiting.pop_back_val();
    if (!node)
      continue;
    if (depth > maxSyntaxDepth) {
      b.setLoc(b.locate(isa<Expr>(node) ? cast<Expr>(node)->getExprLoc() : node->getBeginLoc()));
      b.refuse("this is nested more than " + Twine(maxSyntaxDepth) +
               " operators or statements deep; split it into several statements");
    }
    for (const Stmt *child : partsOf(node))
      waiting.emplace_back(child,
                           depth + (isa<clang::ImplicitCastExpr, clang::ParenExpr>(node) ? 0 : 1));
  }
}

/// Adds the flags that keep Clang from taking the file's own `fabs`, say, for the library's.
bool forgetHiddenBuiltins(ArrayRef<const FunctionDecl *> functions,
                          std::vector<std::string> &flags) {
  size_t before = flags.size();
  for (const FunctionDecl *function : functions)
    if (function->getIdentifier() && hidesBuiltin(function))
      flags.push_back(("-fno-builtin-" + function->getName()).str());
  return flags.size() > before;
}

} // namespace

SourceFile::SourceFile(Watch &watch, Manner manner) : watch(watch), manner(manner) {}

SourceFile::~SourceFile() = default;

std::unique_ptr<SourceFile> SourceFile::read(const ImportOptions &options, Watch &watch,
                                             Location requestedAt, Manner manner) {
  llvm::Expected<std::string> code = readText(options.path);
  if (!code) {
    emitError(requestedAt, llvm::toString(code.takeError()));
    return nullptr;
  }
  if (manner.isForImporter)
    if (auto bytes = llvm::MemoryBuffer::getFile(options.path))
      *code = (*bytes)->getBuffer().str();
  // A link to the file is not followed, since compilers look for its headers beside the link.
  SmallString<256> folder(options.path), source;
  llvm::sys::path::remove_filename(folder);
  if (std::error_code error =
          llvm::sys::fs::real_path(folder.empty() ? "." : folder.str(), source)) {
    emitError(requestedAt) << "cannot read '" << options.path << "': " << error.message();
    return nullptr;
  }
  llvm::sys::path::append(source, llvm::sys::path::filename(options.path));
  FailureOr<CompilerFlags> found = flagsOf(options, requestedAt);
  if (failed(found))
    return nullptr;
  auto file = std::make_unique<SourceFile>(watch, manner);
  file->path = source.str();
  CompilerFlags &project = file->project = *found;
  project.readsOpenMP = !manner.isForImporter;
  // glibc defines these macros of C11 for GCC alone.
  if (StringRef(*code).contains("CMPLX"))
    llvm::append_values(project.flags, "-DCMPLX(x,y)=__builtin_complex((double)(x),(double)(y))",
                        "-DCMPLXF(x,y)=__builtin_complex((float)(x),(float)(y))");
  file->unrolledSwaps = options.unrolledSwaps;
  auto parseAnew = [&] {
    file->unit.reset();
    file->log =
        std::make_unique<ErrorLog>(watch, manner.isAsGcc ? StringRef(project.gccVersion) : "");
    file->unit = parse(*code, source, project, *file->log);
  };
  parseAnew();
  // Directives that the project's compiler ignores need not be valid.
  if (!project.hasOpenMP && file->log->hasDirective && !file->log->errors.empty()) {
    project.readsOpenMP = false;
    parseAnew();
  }
  if (file->unit && forgetHiddenBuiltins(file->functions(), project.flags))
    parseAnew();
  const ErrorLog &log = *file->log;
  if (!file->unit) {
    emitError(requestedAt) << "cannot parse '" << options.path << "'"
                           << (log.errors.empty() ? "" : ": " + log.errors[0].message);
    return nullptr;
  }
  if (!project.gccVersion.empty() && log.compilerTest.isValid())
    file->compilerTest = file->emitter(options.path, requestedAt).locate(log.compilerTest);
  return file;
}

std::unique_ptr<SourceFile> SourceFile::readOther(StringRef other, ImportOptions options,
                                                  Location requestedAt, bool isForImporter) const {
  options.path = other.str();
  llvm::SaveAndRestore place(watch.place, {other, 1});
  return read(options, watch, requestedAt, {manner.isAsGcc, isForImporter});
}

Emitter SourceFile::emitter(StringRef name, Location location) const {
  Emitter b(location.getContext(), ast(), name.str());
  b.setLoc(location);
  b.followsOpenMP = project.hasOpenMP;
  b.unrolledSwaps = unrolledSwaps;
  return b;
}

SmallVector<const FunctionDecl *> SourceFile::functions() const {
  SmallVector<const FunctionDecl *> found;
  collectFunctions(ast().getTranslationUnitDecl(), found);
  return found;
}

void SourceFile::listHeaders(std::vector<std::string> &headers) const {
  const clang::SourceManager &sources = unit->getSourceManager();
  for (unsigned at : llvm::seq(sources.local_sloc_entry_size())) {
    const clang::SrcMgr::SLocEntry &entry = sources.getLocalSLocEntry(at);
    if (entry.isFile() && entry.getFile().getIncludeLoc().isValid() &&
        !clang::SrcMgr::isSystem(entry.getFile().getFileCharacteristic()))
      if (clang::OptionalFileEntryRef file = entry.getFile().getContentCache().OrigEntry)
        headers.push_back(file->getName().str());
  }
}

void SourceFile::reportErrors(Emitter &b, ArrayRef<const FunctionDecl *> unused) const {
  const clang::SourceManager &sources = b.ast.getSourceManager();
  size_t reported = 0;
  for (const ErrorLog::Error &error : log->errors) {
    auto isInside = [&](const FunctionDecl *function) {
      const Stmt *body = function->getBody();
      return body && sources.isPointWithin(sources.getExpansionLoc(error.where),
                                           sources.getExpansionLoc(body->getBeginLoc()),
                                           sources.getExpansionLoc(body->getEndLoc()));
    };
    if (!error.isFatal && error.where.isValid() && llvm::any_of(unused, isInside))
      continue;
    if (reported++ < maxReportedErrors)
      emitError(b.locate(error.where), error.message);
  }
  if (reported)
    throw Refusal();
}

void SourceFile::check(Emitter &b, ArrayRef<const FunctionDecl *> roots) const {
  llvm::SetVector<const FunctionDecl *> used;
  for (const FunctionDecl *function : roots) {
    checkSyntaxSize(b, function);
    used.insert(function);
    used.insert_range(Uses(function).callees());
  }
  SmallVector<const FunctionDecl *> unused;
  for (const FunctionDecl *function : functions())
    if (used.contains(function))
      checkSyntaxSize(b, function);
    else
      unused.push_back(function);
  reportErrors(b, unused);
  for (const FunctionDecl *function : used) {
    // Its own file has checked it.
    if (isImported(function))
      continue;
    log->extensions.check(b, function);
    checkOpenMP(b, function);
  }
}

} // namespace gpuopt::frontend
