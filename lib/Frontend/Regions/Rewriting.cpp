#include "Rewriting.h"

#include "../Linkage.h"

#include "gpuopt/Dialect/HostCodeOps.h"

#include "clang/AST/Mangle.h"
#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;

namespace gpuopt::frontend {

using Kind = Capture::Kind;

/// The statement with which `stmt` ends. A directive's own range covers only its line.
static const Stmt *lastPartOf(const Stmt *stmt) {
  if (const auto *branch = dyn_cast<IfStmt>(stmt))
    return lastPartOf(branch->getElse() ? branch->getElse() : branch->getThen());
  if (!isa<ForStmt, WhileStmt, CXXForRangeStmt, SwitchStmt, LabelStmt, SwitchCase, AttributedStmt,
           OMPExecutableDirective>(stmt))
    return stmt;
  const Stmt *last = partsOf(stmt).back();
  return last ? lastPartOf(last) : stmt;
}

/// Where the line begins if `offset` lies in a preprocessor directive.
static std::optional<unsigned> directiveAround(StringRef text, unsigned offset) {
  size_t start = text.take_front(offset).find_last_of("\r\n") + 1;
  return text.drop_front(start).ltrim(" \t").starts_with("#") ? std::optional(start) : std::nullopt;
}

/// The semicolon that follows the token at `last`, be it in a macro or after one.
static SourceLocation semicolonAfter(SourceLocation last, const ASTContext &ast) {
  const SourceManager &sources = ast.getSourceManager();
  for (SourceLocation outer; last.isMacroID(); last = outer) {
    auto length = static_cast<int>(
        Lexer::MeasureTokenLength(sources.getSpellingLoc(last), sources, ast.getLangOpts()));
    if (!sources.isAtEndOfImmediateMacroExpansion(last.getLocWithOffset(length), &outer))
      break;
  }
  SourceLocation spelled = sources.getSpellingLoc(last);
  std::optional<Token> next = Lexer::findNextToken(spelled, sources, ast.getLangOpts());
  if (!next || next->isNot(tok::semi))
    return {};
  return last.getLocWithOffset(static_cast<int>(sources.getFileOffset(next->getLocation()) -
                                                sources.getFileOffset(spelled)));
}

std::optional<TextRange> textOf(const Stmt *stmt, const ASTContext &ast) {
  const SourceManager &sources = ast.getSourceManager();
  const LangOptions &language = ast.getLangOpts();
  const Stmt *last = lastPartOf(stmt);
  SourceLocation first = stmt->getBeginLoc(), end = last->getEndLoc();
  if (!isa<CompoundStmt, DeclStmt, NullStmt, OMPExecutableDirective>(last))
    end = semicolonAfter(end, ast);
  if (isa<OMPExecutableDirective>(last) || end.isInvalid() ||
      (first.isMacroID() && !Lexer::isAtStartOfMacroExpansion(first, sources, language, &first)) ||
      (end.isMacroID() && !Lexer::isAtEndOfMacroExpansion(end, sources, language, &end)))
    return std::nullopt;
  auto [file, begin] = sources.getDecomposedLoc(first);
  auto [endFile, endOffset] =
      sources.getDecomposedLoc(Lexer::getLocForEndOfToken(end, 0, sources, language));
  if (file != endFile || !sources.getFileEntryRefForID(file))
    return std::nullopt;
  return TextRange{file, directiveAround(sources.getBufferData(file), begin).value_or(begin),
                   endOffset};
}

namespace {

class Rewriter {
public:
  Rewriter(const Region &region, const ASTContext &ast) : region(region), ast(ast) {}

  Rewriting run(StringRef name);

private:
  std::string spell(QualType type) const;
  std::string addressOf(const VarDecl *variable);
  std::string argumentFor(const Capture &capture);
  std::string exchange(const Capture &capture, StringRef name, StringRef copy);

  const Region &region;
  const ASTContext &ast;
  Rewriting result;
  /// The declarations before the region's braces and in them, the statements after the fallback and
  /// in its place, and the declarations after the braces.
  std::string outer, inner, afterFallback, afterRegion, redeclarations;
  /// What lets `--check` run the statements several times, and see the variables that they change.
  std::string saves, restores, outcomes, beginChecked, endChecked;
  /// Follows `afterRegion`.
  std::string exit;
};

} // namespace

std::string Rewriter::spell(QualType type) const {
  if (type->isPointerType())
    return "void *";
  if (const auto *list = type->getAsEnumDecl())
    type = list->getIntegerType();
  return type.getCanonicalType().getUnqualifiedType().getAsString(ast.getPrintingPolicy());
}

/// A callee's file-scope variable may be hidden at the region, or be declared after it. So a
/// function at the end of the file finds it.
std::string Rewriter::addressOf(const VarDecl *variable) {
  // The file may have no declaration of it, nor of its type.
  if (isImported(variable)) {
    std::string symbol = ASTNameGenerator(variable->getASTContext()).getName(variable);
    std::string alias = "gpuopt_symbol_" + llvm::toHex(symbol);
    result.declarations.push_back(
        llvm::formatv("extern char {0}[] __asm__(\"{1}\");", alias, symbol));
    return "(void *)" + alias;
  }
  StringRef take = ast.getLangOpts().CPlusPlus ? "(void *)__builtin_addressof" : "(void *)&";
  if (variable->isLocalVarDeclOrParm() || variable->isLocalExternDecl())
    return llvm::formatv("{0}({1})", take, variable->getName());
  PrintingPolicy policy = ast.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  std::string name;
  llvm::raw_string_ostream os(name);
  variable->getNameForDiagnostic(os, policy, /*Qualified=*/true);
  std::string finder = "gpuopt_variable_" + llvm::toHex(name);
  result.declarations.push_back("static void *" + finder + "(void);");
  result.definitions.push_back(llvm::formatv("static void *{0}(void) {{ return {1}({2}{3}); }",
                                             finder, take, ast.getLangOpts().CPlusPlus ? "::" : "",
                                             name));
  return finder + "()";
}

std::string Rewriter::exchange(const Capture &capture, StringRef name, StringRef copy) {
  std::string position, value;
  for (auto [at, other] : llvm::enumerate(capture.ring)) {
    inner += llvm::formatv("__typeof__({0}) {1}_{2} = (__typeof__({0})){3}; ", name, copy, at,
                           other->getName());
    position += llvm::formatv("{0} == {1}_{2} ? {2} : ", name, copy, at);
    value += llvm::formatv("{0} == {1} ? {0}_{1} : ", copy, at);
  }
  outcomes += llvm::formatv("{0} = {1}0; ", copy, position);
  afterRegion += llvm::formatv("{0} = {1}{0}; ", name, value);
  return "&" + copy.str();
}

std::string Rewriter::argumentFor(const Capture &capture) {
  if (capture.kind == Kind::Object)
    return "(void *)this";
  std::string name = capture.variable ? capture.variable->getNameAsString() : "";
  if (capture.kind == Kind::Value)
    return "(" + spell(capture.type) + ")" + name;
  if (capture.kind == Kind::Address)
    return addressOf(capture.variable);
  if (capture.kind == Kind::Extent) {
    for ([[maybe_unused]] unsigned level : llvm::seq(capture.depth))
      name += "[0]";
    return llvm::formatv("(long)(sizeof {0}[0] ? sizeof {0} / sizeof {0}[0] : 0)", name);
  }

  // The variable itself gets no address, so that it stays in a register.
  std::string type = spell(capture.type->getPointeeType());
  std::string copy = llvm::formatv("gpuopt_{0}_{1}", result.range.begin, capture.name);
  (capture.kind == Kind::Export ? outer : inner) += type + " " + copy + "; ";
  if (capture.kind != Kind::Export && capture.kind != Kind::Return) {
    saves += llvm::formatv("__typeof__({0}) {1}_before = {0}; ", name, copy);
    restores += llvm::formatv("{0} = {1}_before; ", name, copy);
    if (capture.kind == Kind::Exchange)
      return exchange(capture, name, copy);
    outcomes += llvm::formatv(capture.kind == Kind::Result ? "{1} = (__typeof__({1})){0}; "
                                                           : "{1} = {0} - {1}_before; ",
                              name, copy);
  }
  if (capture.kind == Kind::Result) {
    afterRegion += llvm::formatv("{0} = (__typeof__({0})){1}; ", name, copy);
  } else if (capture.kind == Kind::Return) {
    exit = "return " + copy + "; ";
    // The statements must come back to be compared, so a lambda takes their `return`.
    beginChecked = ast.getLangOpts().CPlusPlus ? copy + " = [&]() -> " + type + " { "
                                               : "_Static_assert(0, \"to check these loops, assign "
                                                 "their value before the return\"); { ";
    endChecked = ast.getLangOpts().CPlusPlus ? "}(); " : "} ";
  } else if (capture.kind == Kind::Advance) {
    afterRegion += name + " += " + copy + "; ";
  } else {
    afterFallback += copy + " = " + name + "; ";
    // In C++ no `goto` may pass an initialiser, and the original may have had none.
    redeclarations +=
        llvm::formatv(capture.variable->getType().isConstQualified() ? " const {0} {1} = {2};"
                                                                     : " {0} {1}; {1} = {2};",
                      type, name, copy);
  }
  return "&" + copy;
}

Rewriting Rewriter::run(StringRef name) {
  result.range = *textOf(region.statements.front(), ast);
  result.range.end = textOf(region.statements.back(), ast)->end;
  SmallVector<std::string> arguments, types;
  for (const Capture &capture : region.captures) {
    arguments.push_back(argumentFor(capture));
    types.push_back(spell(capture.type));
  }
  for (const VarDecl *variable : region.redeclared)
    redeclarations += " " + spell(variable->getType()) + " " + variable->getNameAsString() + ";";

  std::string symbol = regionSymbol(name);
  result.declarations.push_back(
      llvm::formatv("__attribute__((visibility(\"hidden\"))) int {0}({1});", symbol,
                    types.empty() ? "void" : llvm::join(types, ", ")));
  result.opening = llvm::formatv("{0}{{ {1}if ({2}({3})) {{ ", outer, inner, symbol,
                                 llvm::join(arguments, ", "));
  result.opening += "GPUOPT_CHECKED(" + saves + "do { " + restores + beginChecked + ") ";
  afterFallback += "GPUOPT_CHECKED(" + endChecked + outcomes + "} while (gpuopt_region_again()); " +
                   restores + afterRegion + exit + ") ";
  result.closing = " " + afterFallback + "} else { " + afterRegion + exit + "} }" + redeclarations;

  const SourceManager &sources = ast.getSourceManager();
  if (directiveAround(sources.getBufferData(result.range.file), result.range.begin)) {
    SourceLocation line = sources.getComposedLoc(result.range.file, result.range.begin);
    result.opening += "\n#line " + std::to_string(sources.getPresumedLineNumber(line)) + "\n";
  }
  return result;
}

Rewriting rewrite(const Region &region, StringRef name, const ASTContext &ast) {
  return Rewriter(region, ast).run(name);
}

} // namespace gpuopt::frontend
