#include "Interface.h"

#include "Syntax.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

#include <set>

using namespace clang;

namespace gpuopt::frontend {
namespace {

/// Prints enumerators, `sizeof` and const variables as the numbers they stand for.
class ConstantPrinter : public PrinterHelper {
public:
  explicit ConstantPrinter(const ASTContext &ast) : ast(ast) {}

  bool handledStmt(Stmt *stmt, llvm::raw_ostream &os) override {
    Expr::EvalResult result;
    if (!isa<DeclRefExpr, UnaryExprOrTypeTraitExpr>(stmt) ||
        !cast<Expr>(stmt)->EvaluateAsInt(result, ast))
      return false;
    os << llvm::formatv(result.Val.getInt().isNegative() ? "({0})" : "{0}",
                        llvm::toString(result.Val.getInt(), 10));
    return true;
  }

private:
  const ASTContext &ast;
};

bool hasCall(const Stmt *stmt) {
  return stmt && (isa<CallExpr>(stmt) || llvm::any_of(stmt->children(), hasCall));
}

/// Prints declarations, and gathers the definitions that they need. The user's typedefs are
/// spelled out, so that they cannot clash with the user's own.
class Printer {
public:
  explicit Printer(Emitter &b) : b(b), policy(b.ast.getPrintingPolicy()) {
    policy.PrintAsCanonical = true;
  }

  std::string declare(QualType type, const std::string &declarator);
  std::string prelude() const;

private:
  std::string size(const ArrayType *array);
  std::string baseName(QualType type);
  std::string tagName(const TagDecl *tag);
  std::string body(const TagDecl *tag);

  Emitter &b;
  PrintingPolicy policy;
  std::set<std::string> includes;
  std::string forwardDeclarations, definitions;
  llvm::SmallPtrSet<const TagDecl *, 8> seen;
};

std::string Printer::size(const ArrayType *array) {
  if (const auto *constant = dyn_cast<ConstantArrayType>(array))
    return std::to_string(constant->getZExtSize());
  const auto *variable = dyn_cast<VariableArrayType>(array);
  if (!variable)
    return "";
  if (hasCall(variable->getSizeExpr()))
    b.refuse("an array size in the signature calls a function; pass the size as a parameter");
  std::string text;
  llvm::raw_string_ostream os(text);
  ConstantPrinter constants(b.ast);
  variable->getSizeExpr()->printPretty(os, &constants, policy);
  return text;
}

std::string Printer::declare(QualType type, const std::string &declarator) {
  if (const ArrayType *array = b.ast.getAsArrayType(type)) {
    std::string inner = declarator.starts_with('*') ? "(" + declarator + ")" : declarator;
    return declare(array->getElementType(), inner + "[" + size(array) + "]");
  }
  std::string qualifiers = type.isConstQualified() ? "const " : "";
  if (type.isVolatileQualified())
    qualifiers += "volatile ";
  if (type->isPointerType())
    return declare(type->getPointeeType(), "*" + qualifiers +
                                               (type.isRestrictQualified() ? "__restrict " : "") +
                                               declarator);
  return StringRef(qualifiers + baseName(type) + " " + declarator).rtrim().str();
}

std::string Printer::baseName(QualType type) {
  static const llvm::Regex standard("^(size_t|ptrdiff_t|u?int(8|16|32|64|ptr)_t)$");
  for (const auto *alias = type->getAs<TypedefType>(); alias;
       alias = alias->desugar()->getAs<TypedefType>()) {
    StringRef name = alias->getDecl()->getName();
    if (standard.match(name) &&
        b.ast.getSourceManager().isInSystemHeader(alias->getDecl()->getLocation())) {
      includes.insert(name.contains("int") ? "stdint.h" : "stddef.h");
      return name.str();
    }
  }
  if (const TagDecl *tag = type->getAsTagDecl())
    return tagName(tag);
  if (type->isBooleanType()) {
    includes.insert("stdbool.h");
    return "bool";
  }
  if (const auto *complex = type->getAs<ComplexType>())
    return baseName(complex->getElementType()) + " _Complex";
  if (!type->isBuiltinType())
    b.refuse("the type '" + type.getAsString() +
             "' cannot be part of the signature; use numbers, pointers and plain structs");
  return type.getCanonicalType().getUnqualifiedType().getAsString(policy);
}

std::string Printer::body(const TagDecl *tag) {
  std::string text = "{\n";
  if (const auto *list = dyn_cast<EnumDecl>(tag)) {
    for (const EnumConstantDecl *entry : list->enumerators())
      text += llvm::formatv("  {0} = {1},\n", entry->getName(),
                            llvm::toString(entry->getInitVal(), 10));
    return text + "}" + (list->hasAttr<PackedAttr>() ? " __attribute__((packed))" : "");
  }
  auto aligned = [](uint64_t bits) {
    return llvm::formatv(" __attribute__((aligned({0})))", bits / 8).str();
  };
  for (const FieldDecl *field : cast<RecordDecl>(tag)->fields()) {
    text += "  " + declare(field->getType(), field->getNameAsString());
    if (field->isBitField())
      text += " : " + std::to_string(field->getBitWidthValue());
    uint64_t natural = b.ast.getTypeAlign(field->getType().getCanonicalType());
    uint64_t actual = b.ast.toBits(b.ast.getDeclAlign(field));
    if (actual != natural)
      text += (actual < natural ? " __attribute__((packed))" : "") + aligned(actual);
    text += ";\n";
  }
  return text + "}" + (tag->getMaxAlignment() ? aligned(tag->getMaxAlignment()) : "");
}

std::string Printer::tagName(const TagDecl *tag) {
  const auto *list = dyn_cast<EnumDecl>(tag);
  std::string keyword = list ? "enum" : "struct";
  if (tag->isUnion())
    keyword = "union";
  const TagDecl *definition = tag->getDefinition();
  const TypedefNameDecl *alias = tag->getTypedefNameForAnonDecl();
  // Not every C compiler can give an enum its underlying type.
  bool isSizedInC =
      list && !b.ast.getLangOpts().CPlusPlus && (list->isFixed() || list->hasAttr<ModeAttr>());
  if (list && (!definition || isSizedInC || (!alias && tag->getName().empty())))
    return baseName(list->getIntegerType());
  if (!alias && tag->getName().empty())
    return keyword + " " + body(definition);
  std::string name = alias ? alias->getNameAsString() : tag->getNameAsString();
  if (b.ast.getLangOpts().CPlusPlus &&
      (!tag->getDeclContext()->getRedeclContext()->isTranslationUnit() ||
       isa<ClassTemplateSpecializationDecl>(tag) || (list && list->isFixed())))
    b.refuse("C cannot name the type '" + tag->getQualifiedNameAsString() +
             "'; use numbers, '_Complex', pointers and plain file-scope structs in the signature");

  std::string spelling = alias ? name : keyword + " " + name;
  if (!seen.insert(tag->getCanonicalDecl()).second)
    return spelling;
  if (!alias && !list)
    forwardDeclarations += spelling + ";\n";
  if (definition && (alias || !b.ast.getSourceManager().isInSystemHeader(tag->getLocation()))) {
    std::string text = alias ? "typedef " + keyword + " " + body(definition) + " " + name
                             : spelling + " " + body(definition);
    // A compiler that lays the type out otherwise must stop, be it the stub's or the caller's.
    text += llvm::formatv(";\ntypedef char gpuopt_size_of_{0}[sizeof({1}) == {2} ? 1 : -1]", name,
                          spelling,
                          b.ast.getTypeSizeInChars(b.ast.getCanonicalTagType(tag)).getQuantity());
    // The headers of several functions may share a type.
    definitions += llvm::formatv("#ifndef GPUOPT_TYPE_{0}\n#define GPUOPT_TYPE_{0}\n{1};\n#endif\n",
                                 name, text);
  }
  return spelling;
}

std::string Printer::prelude() const {
  std::string text;
  for (const std::string &header : includes)
    text += "#include <" + header + ">\n";
  text += forwardDeclarations;
  if (!definitions.empty())
    text += "/* Define GPUOPT_NO_TYPES if these are already defined. */\n"
            "#ifndef GPUOPT_NO_TYPES\n" +
            definitions + "#endif\n";
  return text;
}

} // namespace

InterfaceAttr describeInterface(Emitter &b, const FunctionDecl *function,
                                ArrayRef<const VarDecl *> externals, StringRef source,
                                ArrayRef<std::string> flags) {
  Printer printer(b);
  SmallVector<mlir::Attribute> parameters;
  for (const ParmVarDecl *parameter : function->parameters()) {
    At at(b, parameter->getLocation());
    std::string name = nameOf(parameter);
    QualType type = parameter->getOriginalType();
    // The first size is no part of the type, so one that the header cannot compute is left out.
    if (const VariableArrayType *array = b.ast.getAsVariableArrayType(type);
        array && hasCall(array->getSizeExpr()))
      type = parameter->getType();
    parameters.push_back(ParameterAttr::get(b.getContext(), b.getStringAttr(name),
                                            b.getStringAttr(printer.declare(type, name))));
  }
  std::string result = printer.declare(function->getReturnType().getUnqualifiedType(), "");
  std::string variables;
  for (const VarDecl *variable : externals)
    variables +=
        "extern " + printer.declare(variable->getType(), variable->getNameAsString()) + ";\n";
  std::string prelude = printer.prelude() + variables;
  return InterfaceAttr::get(
      b.getContext(), b.getStringAttr(result), b.getArrayAttr(parameters),
      prelude.empty() ? nullptr : b.getStringAttr(prelude), b.getStringAttr(source),
      flags.empty() ? nullptr : b.getStrArrayAttr(SmallVector<StringRef>(flags)),
      b.ast.getLangOpts().CPlusPlus && !function->isExternC());
}

} // namespace gpuopt::frontend
