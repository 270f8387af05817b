// Looks among the tokens for the attributes and pragmas that GCC obeys and Clang ignores.

#include "Extensions.h"

#include "CompilerName.h"
#include "Syntax.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Pragma.h"

using namespace clang;

namespace gpuopt::frontend {

/// Of a literal or a word. Nothing for the rest.
static StringRef spellingOf(const Token &token) {
  if (token.isAnnotation() || token.isOneOf(tok::eof, tok::raw_identifier))
    return "";
  if (token.isLiteral())
    return token.getLiteralData() ? StringRef(token.getLiteralData(), token.getLength()) : "";
  return token.getIdentifierInfo() ? token.getIdentifierInfo()->getName() : "";
}

namespace {

class Pragma : public PragmaHandler {
public:
  using Reader = std::function<void(StringRef, SourceLocation, std::string)>;

  Pragma(StringRef name, Reader reader) : PragmaHandler(name), reader(std::move(reader)) {}

  void HandlePragma(Preprocessor &source, PragmaIntroducer introducer, Token &token) override {
    std::string arguments;
    for (source.Lex(token); !token.isOneOf(tok::eod, tok::eof); source.Lex(token))
      arguments += spellingOf(token);
    reader(getName(), introducer.Loc, arguments);
  }

private:
  Reader reader;
};

} // namespace

static bool namesInstructions(StringRef macro) {
  static constexpr StringRef prefixes[] = {"__AVX",         "__SSE",  "__SSSE",   "__FMA",
                                           "__FP_FAST_FMA", "__F16C", "__BMI",    "__POPCNT",
                                           "__LZCNT",       "__AES",  "__PCLMUL", "__ARM_FEATURE"};
  return llvm::any_of(prefixes, [&](StringRef prefix) { return macro.starts_with(prefix); });
}

void Extensions::attach(Preprocessor &reader) {
  auto note = [this](StringRef name, SourceLocation where, std::string arguments) {
    readPragma(name, where, std::move(arguments));
  };
  // The preprocessor owns its handlers.
  reader.AddPragmaHandler(new Pragma("scalar_storage_order", note));
  for (StringRef name : {"optimize", "target", "push_options", "pop_options", "reset_options"})
    reader.AddPragmaHandler("GCC", new Pragma(name, note));
  // GCC may have defined it. Whatever follows may depend on the outcome.
  observeMacroTests(reader, [this](const IdentifierInfo &macro, SourceLocation test) {
    if (target.isValid() && !macro.hasMacroDefinition() && namesInstructions(macro.getName()))
      marks.push_back({"target", "", std::exchange(target, {}), test, {}, 0});
  });
}

void Extensions::readPragma(StringRef name, SourceLocation where, std::string arguments) {
  auto close = [&](StringRef kind, size_t first) {
    for (Mark &mark : llvm::drop_begin(marks, first))
      if (mark.name == kind && !mark.depth && mark.end.isInvalid())
        mark.end = where;
  };
  if (name == "target") {
    target = where;
    return;
  }
  if (name == "pop_options" || name == "reset_options")
    target = {};
  if (name == "push_options")
    return pushed.push_back(marks.size());
  if (name == "pop_options")
    return close("optimize", pushed.empty() ? marks.size() : pushed.pop_back_val());
  if (name == "reset_options")
    return close("optimize", pushed.empty() ? 0 : pushed.back());
  if (name == "scalar_storage_order")
    close(name, 0);
  marks.push_back({name.str(), std::move(arguments), where, where, {}, 0});
}

/// Follows `__attribute__((name(arguments), ...))` and `gnu::name(arguments)`.
void Extensions::readAttribute(const Token &token) {
  StringRef word = spellingOf(token), name = word.trim('_');
  if (token.is(tok::kw___attribute))
    parentheses = 0;
  else if (token.isOneOf(tok::coloncolon, tok::colon) && previous.trim('_') == "gnu")
    parentheses = 2;
  previous = word;
  if (parentheses < 0)
    return;
  if (token.is(tok::l_paren)) {
    ++parentheses;
  } else if (token.is(tok::r_paren)) {
    parentheses = parentheses > 1 ? parentheses - 1 : -1;
  } else if (token.isOneOf(tok::semi, tok::l_brace) ||
             (token.is(tok::r_square) && parentheses == 2)) {
    parentheses = -1;
  } else if (parentheses > 2 && readsArguments) {
    marks.back().arguments += word;
  } else if (parentheses == 2) {
    readsArguments =
        llvm::is_contained({"copy", "hardbool", "optimize", "scalar_storage_order"}, name);
    if (!readsArguments)
      return;
    Mark &mark =
        marks.emplace_back(Mark{name.str(), "", token.getLocation(), {}, {}, scopes.size()});
    // An attribute may follow the braces of its type, but not those of its function.
    mark.begin = mark.isForFunctions() ? scopes.back().statement : scopes.back().semicolon;
  }
}

void Extensions::read(const Token &token) {
  readAttribute(token);
  if (!token.isOneOf(tok::semi, tok::l_brace, tok::r_brace))
    return;
  SourceLocation here = token.getLocation();
  for (Mark &mark : marks)
    if (mark.depth == scopes.size() && mark.end.isInvalid() &&
        (token.is(tok::semi) || mark.isForFunctions()))
      mark.end = here;
  if (token.is(tok::l_brace))
    return scopes.push_back({here, here});
  if (token.is(tok::semi))
    scopes.back().semicolon = here;
  else if (scopes.size() > 1)
    scopes.pop_back();
  scopes.back().statement = here;
}

/// What to do instead of an extension, or nothing if it leaves the meaning as it is.
static StringRef adviceFor(StringRef name, StringRef arguments) {
  if (name == "scalar_storage_order")
    return arguments.contains("big") ? "use a plain struct, and swap the bytes with shifts" : "";
  if (name == "target")
    return "the file tests the macros that it defines, so give its options as flags, with -p";
  if (name != "optimize")
    return "declare the type without it";
  if (arguments.contains("fp-contract=off"))
    return "write '#pragma STDC FP_CONTRACT OFF' in the function";
  for (StringRef option : {"wrapv", "no-strict-overflow", "rounding-math", "short-enums",
                           "pack-struct", "single-precision-constant"})
    if (arguments.contains(option) && !arguments.contains(("no-" + option).str()))
      return "write the C so that it does not need the option";
  return "";
}

void Extensions::checkDecl(Emitter &b, const Decl *decl) const {
  const SourceManager &sources = b.ast.getSourceManager();
  SourceLocation where = decl->getLocation();
  for (const Mark &mark : marks) {
    StringRef advice = adviceFor(mark.name, mark.arguments);
    if (advice.empty() || mark.isForFunctions() != isa<FunctionDecl>(decl) || where.isInvalid() ||
        (mark.name == "scalar_storage_order" && !mark.depth && !isa<RecordDecl>(decl)) ||
        (mark.begin.isValid() && sources.isBeforeInTranslationUnit(where, mark.begin)) ||
        (mark.end.isValid() && sources.isBeforeInTranslationUnit(mark.end, where)))
      continue;
    At at(b, mark.where);
    b.refuse("'" + mark.name + "' changes what GCC computes here, and gpuopt cannot follow it; " +
             advice);
  }
}

void Extensions::checkType(Emitter &b, QualType type) {
  if (type.isNull() || !checked.insert(type.getTypePtr()).second)
    return;
  if (const auto *alias = type->getAs<TypedefType>()) {
    checkDecl(b, alias->getDecl());
    return checkType(b, alias->desugar());
  }
  if (const ArrayType *array = type->getAsArrayTypeUnsafe())
    return checkType(b, array->getElementType());
  checkType(b, type->getPointeeType());
  const RecordDecl *record = type->getAsRecordDecl();
  if (!record || !(record = record->getDefinition()))
    return;
  checkDecl(b, record);
  for (const FieldDecl *field : record->fields())
    if (!field->getType()->isPointerType())
      checkType(b, field->getType());
}

void Extensions::checkStmt(Emitter &b, const Stmt *stmt) {
  if (!stmt)
    return;
  if (const auto *expr = dyn_cast<Expr>(stmt); expr && !marks.empty())
    checkType(b, expr->getType());
  if (const auto *declarations = dyn_cast<DeclStmt>(stmt)) {
    for (const Decl *decl : declarations->decls()) {
      At at(b, decl->getLocation());
      if (decl->hasAttr<CleanupAttr>())
        b.refuse("'cleanup' is not supported; call the function at the end of the block");
    }
  }
  for (const Stmt *part : partsOf(stmt))
    checkStmt(b, part);
}

void Extensions::check(Emitter &b, const FunctionDecl *function) {
  for (const FunctionDecl *declaration : function->redecls())
    checkDecl(b, declaration);
  At at(b, function->getLocation());
  if (function->hasAttr<StrictFPAttr>())
    b.refuse("'" + function->getNameAsString() + "' depends on the floating-point environment, " +
             "but a GPU always rounds to nearest and raises nothing; remove the pragma");
  checkType(b, function->getReturnType());
  checkStmt(b, function->getBody());
}

} // namespace gpuopt::frontend
