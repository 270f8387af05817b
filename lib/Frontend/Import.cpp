// Parses a source file with Clang, finds the function, and lowers it to imported IR.

#include "gpuopt/Frontend/Import.h"

#include "CompileCommands.h"
#include "CompilerName.h"
#include "Extensions.h"
#include "Linkage.h"
#include "OpenMP.h"
#include "Regions/Program.h"
#include "Syntax.h"
#include "gpuopt/Dialect/Language.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Limits/InputFile.h"
#include "gpuopt/Limits/Limits.h"
#include "gpuopt/Limits/Watch.h"
#include "gpuopt/Support/Paths.h"
#include "gpuopt/Support/Suggest.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Verifier.h"
#include "clang/Frontend/ASTUnit.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Tooling/Tooling.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;

namespace gpuopt::frontend {
namespace {

constexpr size_t maxReportedErrors = 10;
constexpr int maxSyntaxDepth = 1024;
constexpr size_t maxKeptErrors = 100000;
constexpr size_t maxTokens = 8'000'000;
/// Reading the C gets one part in this many of a stage's time.
constexpr unsigned timeShare = 10;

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

void collectHeaders(const clang::SourceManager &sources, std::vector<std::string> &headers) {
  for (unsigned at : llvm::seq(sources.local_sloc_entry_size())) {
    const clang::SrcMgr::SLocEntry &entry = sources.getLocalSLocEntry(at);
    if (entry.isFile() && entry.getFile().getIncludeLoc().isValid() &&
        !clang::SrcMgr::isSystem(entry.getFile().getFileCharacteristic()))
      if (clang::OptionalFileEntryRef file = entry.getFile().getContentCache().OrigEntry)
        headers.push_back(file->getName().str());
  }
}

/// The functions that the user's own files define.
void collectFunctions(const clang::DeclContext *scope, SmallVector<const FunctionDecl *> &found) {
  const clang::SourceManager &sources = scope->getParentASTContext().getSourceManager();
  for (const clang::Decl *decl : scope->decls()) {
    if (sources.isInSystemHeader(decl->getLocation()))
      continue;
    const auto *function = dyn_cast<FunctionDecl>(decl);
    if (function && function->doesThisDeclarationHaveABody() && !function->isImplicit() &&
        !function->isTemplated())
      found.push_back(function);
    else if (isa<clang::LinkageSpecDecl, clang::NamespaceDecl, clang::CXXRecordDecl>(decl))
      collectFunctions(cast<clang::DeclContext>(decl), found);
  }
}

/// Whether `name` is the function's, with any number of its classes and namespaces.
bool isCalled(const FunctionDecl *function, StringRef name) {
  return StringRef("::" + function->getQualifiedNameAsString())
      .ends_with(name.starts_with("::") ? name.str() : "::" + name.str());
}

/// The functions called `name`. Without a name, those that can be meant: not `main`, and not a
/// static helper.
SmallVector<const FunctionDecl *> candidatesFor(StringRef name,
                                                ArrayRef<const FunctionDecl *> functions) {
  if (name.empty() && functions.size() == 1)
    return {functions[0]};
  return llvm::filter_to_vector(functions, [&](const FunctionDecl *function) {
    return name.empty()
               ? function->isExternallyVisible() && !function->isMain() && !function->isInlined()
               : isCalled(function, name);
  });
}

void reportMissing(const ImportOptions &options, ArrayRef<const FunctionDecl *> functions,
                   Location requestedAt) {
  InFlightDiagnostic error = emitError(requestedAt) << "'" << options.path << "' ";
  auto qualified = llvm::map_to_vector(
      functions, [](const FunctionDecl *function) { return function->getQualifiedNameAsString(); });
  auto names = llvm::to_vector_of<StringRef>(qualified);
  StringRef wanted = options.function;
  if (names.empty()) {
    error << "defines no function";
  } else if (wanted.empty()) {
    error << "defines several functions; name one of: " << llvm::join(names, ", ");
  } else {
    std::string suggestion = didYouMean(wanted, names);
    error << "defines no function '" << wanted << "'"
          << (suggestion.empty() ? "; it defines: " + llvm::join(names, ", ") : suggestion);
  }
}

/// Reports Clang's errors, except those inside the bodies of `unused` functions.
void reportErrors(Emitter &b, const ErrorLog &log, ArrayRef<const FunctionDecl *> unused) {
  const clang::SourceManager &sources = b.ast.getSourceManager();
  size_t reported = 0;
  for (const ErrorLog::Error &error : log.errors) {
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

/// Refuses a function that a library cannot export under its own name.
void checkExportable(Emitter &b, ArrayRef<const FunctionDecl *> candidates) {
  const FunctionDecl *function = candidates.back();
  std::string name = "'" + function->getNameAsString() + "'";
  StringRef wayOut = ", or keep it in its file with 'gpuopt compile'";
  if (candidates.size() > 1)
    b.refuse(name + " is overloaded; give this version a name of its own" + wayOut);
  if (isa<clang::CXXMethodDecl>(function))
    b.refuse(name + " is a member function; call it from a plain function" + wayOut);
  if (!function->isExternC() &&
      !function->getDeclContext()->getRedeclContext()->isTranslationUnit())
    b.refuse(name + " is in a namespace; declare it extern \"C\", move it to file scope" + wayOut);
  for (const clang::ParmVarDecl *parameter : function->parameters()) {
    At at(b, parameter->getLocation());
    if (parameter->getType()->isReferenceType())
      b.refuse("a reference parameter cannot be called from C; pass a value or a pointer" + wayOut);
  }
  if (function->isVariadic())
    b.refuse(name + " needs a prototype with a fixed list of parameters");
  checkReplaceable(b, function);
}

SmallVector<const FunctionDecl *> findFunctions(Emitter &b, const ImportOptions &options,
                                                ErrorLog &log) {
  SmallVector<const FunctionDecl *> functions;
  collectFunctions(b.ast.getTranslationUnitDecl(), functions);
  SmallVector<const FunctionDecl *> candidates = candidatesFor(options.function, functions);
  // A plain name means the function at file scope, if there is one.
  auto isExact = [&](const FunctionDecl *function) {
    return function->getQualifiedNameAsString() == options.function;
  };
  if (llvm::any_of(candidates, isExact))
    llvm::erase_if(candidates, std::not_fn(isExact));
  if (candidates.empty() || (candidates.size() > 1 && options.function.empty())) {
    reportErrors(b, log, {});
    reportMissing(options, functions, b.getLoc());
    throw Refusal();
  }
  llvm::SetVector<const FunctionDecl *> used;
  for (const FunctionDecl *function :
       options.keepsFile ? functions : SmallVector{candidates.back()}) {
    checkSyntaxSize(b, function);
    used.insert(function);
    used.insert_range(Uses(function).callees());
  }
  for (const FunctionDecl *helper : functions)
    if (used.contains(helper))
      checkSyntaxSize(b, helper);
  llvm::erase_if(functions, [&](const FunctionDecl *other) { return used.contains(other); });
  reportErrors(b, log, functions);

  b.setLoc(b.locate(candidates.back()->getLocation()));
  if (!options.keepsFile)
    checkExportable(b, candidates);
  for (const FunctionDecl *function : used) {
    log.extensions.check(b, function);
    checkOpenMP(b, function);
  }
  return candidates;
}

/// Adds the flags that keep Clang from taking the file's own `fabs`, say, for the library's.
bool forgetHiddenBuiltins(const clang::ASTUnit &unit, std::vector<std::string> &flags) {
  SmallVector<const FunctionDecl *> functions;
  collectFunctions(unit.getASTContext().getTranslationUnitDecl(), functions);
  llvm::erase_if(functions, [](const FunctionDecl *function) {
    return !function->getIdentifier() || !hidesBuiltin(function);
  });
  for (const FunctionDecl *function : functions)
    flags.push_back(("-fno-builtin-" + function->getName()).str());
  return !functions.empty();
}

/// Apart from locations and the C's own text.
bool computeTheSame(ModuleOp first, ModuleOp second) {
  auto print = [](ModuleOp module) {
    OwningOpRef<ModuleOp> bare = module.clone();
    bare->walk([](Operation *op) {
      op->removeAttr(attr::text);
      if (isa<SourceOp>(op))
        op->erase();
    });
    std::string text;
    llvm::raw_string_ostream(text) << *bare;
    return text;
  };
  return print(first) == print(second);
}

/// Whether the project's GCC sees the function that Clang has seen.
bool isSameForGcc(ModuleOp module, StringRef code, StringRef source, const ImportOptions &options,
                  const CompilerFlags &project, Watch &watch) {
  ErrorLog log(watch, project.gccVersion);
  std::unique_ptr<clang::ASTUnit> unit = parse(code, source, project, log);
  ScopedDiagnosticHandler silent(module.getContext(), [](Diagnostic &) { return success(); });
  try {
    Emitter b(module.getContext(), unit->getASTContext(), options.path);
    return computeTheSame(
        module, *lowerFunctions(b, findFunctions(b, options, log), source, project.flags, options));
  } catch (const Refusal &) {
    return false;
  }
}

} // namespace
} // namespace gpuopt::frontend

OwningOpRef<ModuleOp> gpuopt::importC(MLIRContext *context, const ImportOptions &options,
                                      Location requestedAt) {
  context
      ->loadDialect<GPUOptDialect, arith::ArithDialect, complex::ComplexDialect, func::FuncDialect,
                    math::MathDialect, memref::MemRefDialect, scf::SCFDialect>();
  llvm::Expected<std::string> code = readText(options.path);
  if (!code) {
    emitError(requestedAt, llvm::toString(code.takeError()));
    return nullptr;
  }
  // A link to the file is not followed, since compilers look for its headers beside the link.
  SmallString<256> folder(options.path), source;
  llvm::sys::path::remove_filename(folder);
  if (std::error_code error =
          llvm::sys::fs::real_path(folder.empty() ? "." : folder.str(), source)) {
    emitError(requestedAt) << "cannot read '" << options.path << "': " << error.message();
    return nullptr;
  }
  llvm::sys::path::append(source, llvm::sys::path::filename(options.path));
  FailureOr<frontend::CompilerFlags> project = frontend::flagsOf(options, requestedAt);
  if (failed(project))
    return nullptr;
  std::vector<std::string> &flags = project->flags;
  // glibc defines these macros of C11 for GCC alone.
  if (StringRef(*code).contains("CMPLX"))
    flags.insert(flags.end(), {"-DCMPLX(x,y)=__builtin_complex((double)(x),(double)(y))",
                               "-DCMPLXF(x,y)=__builtin_complex((float)(x),(float)(y))"});
  unsigned seconds = llvm::divideCeil(limits.seconds, frontend::timeShare);
  Watch watch({options.path, 1}, seconds,
              "reading this C takes more than " + std::to_string(seconds) +
                  " s; look for macros or helpers that multiply, or raise --time-limit");
  std::deque<frontend::ErrorLog> logs;
  auto read = [&] { return frontend::parse(*code, source, *project, logs.emplace_back(watch)); };
  std::unique_ptr<clang::ASTUnit> unit = read();
  // Directives that the project's compiler ignores need not be valid.
  if (!project->hasOpenMP && logs.back().hasDirective && !logs.back().errors.empty()) {
    project->readsOpenMP = false;
    unit = read();
  }
  if (unit && frontend::forgetHiddenBuiltins(*unit, flags))
    unit = read();
  frontend::ErrorLog &log = logs.back();
  if (!unit) {
    emitError(requestedAt) << "cannot parse '" << options.path << "'"
                           << (log.errors.empty() ? "" : ": " + log.errors[0].message);
    return nullptr;
  }
  if (options.headers)
    frontend::collectHeaders(unit->getSourceManager(), *options.headers);
  try {
    frontend::Emitter b(context, unit->getASTContext(), options.path);
    b.followsOpenMP = project->hasOpenMP;
    b.setLoc(requestedAt);
    OwningOpRef<ModuleOp> module = frontend::lowerFunctions(
        b, frontend::findFunctions(b, options, log), source, flags, options);
    if (!project->gccVersion.empty() && log.compilerTest.isValid() &&
        !frontend::isSameForGcc(*module, *code, source, options, *project, watch)) {
      b.setLoc(b.locate(log.compilerTest));
      b.refuse("the source asks which compiler reads it, and the function differs between the "
               "project's GCC and gpuopt's Clang; test a macro of your own, and set it with -D");
    }
    return succeeded(verify(*module)) ? std::move(module) : nullptr;
  } catch (const frontend::Refusal &) {
    return nullptr;
  }
}
