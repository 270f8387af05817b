#include "gpuopt/Frontend/Prototype.h"

#include "gpuopt/Dialect/Language.h"
#include "gpuopt/Support/Paths.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/RecordLayout.h"
#include "clang/Frontend/ASTUnit.h"
#include "clang/Tooling/Tooling.h"

using namespace clang;

namespace gpuopt {
namespace {

class Reader {
public:
  Reader(const ASTContext &ast, const FunctionDecl *function, InterfaceAttr interface)
      : ast(ast), function(function), interface(interface) {}

  [[nodiscard]] Prototype read() const;

private:
  [[nodiscard]] std::string nameOf(const ParmVarDecl *parameter) const;
  [[nodiscard]] std::optional<Formula> formula(const Expr *expr) const;
  [[nodiscard]] CType describe(QualType type, bool isBehindPointer) const;
  void addFields(CType &type, const RecordDecl *record, bool isBehindPointer) const;
  void describePointee(CVariable &pointer, QualType type) const;

  const ASTContext &ast;
  const FunctionDecl *function;
  InterfaceAttr interface;
};

} // namespace

/// The header may have renamed it.
std::string Reader::nameOf(const ParmVarDecl *parameter) const {
  if (!interface)
    return parameter->getNameAsString();
  mlir::Attribute declared = interface.getParameters()[parameter->getFunctionScopeIndex()];
  return mlir::cast<ParameterAttr>(declared).getName().str();
}

std::optional<Formula> Reader::formula(const Expr *expr) const {
  expr = expr->IgnoreParens();
  if (Expr::EvalResult result; expr->EvaluateAsInt(result, ast))
    return Formula{.number = result.Val.getInt().extOrTrunc(64).getSExtValue()};
  if (!expr->getType()->isIntegerType() && !expr->getType()->isStructureType())
    return std::nullopt;
  if (const auto *conversion = dyn_cast<CastExpr>(expr))
    return ast.getTypeSize(conversion->getSubExpr()->getType()) <= ast.getTypeSize(expr->getType())
               ? formula(conversion->getSubExpr())
               : std::nullopt;
  if (const auto *reference = dyn_cast<DeclRefExpr>(expr))
    if (const auto *parameter = dyn_cast<ParmVarDecl>(reference->getDecl()))
      return Formula{.name = nameOf(parameter)};
  if (const auto *member = dyn_cast<MemberExpr>(expr); member && !member->refersToBitField()) {
    std::optional<Formula> whole = formula(member->getBase());
    if (whole && member->getMemberDecl()->getIdentifier())
      whole->name += "." + member->getMemberDecl()->getNameAsString();
    return whole;
  }
  const auto *binary = dyn_cast<BinaryOperator>(expr);
  if (!binary || !(binary->isAdditiveOp() || binary->isMultiplicativeOp()))
    return std::nullopt;
  std::optional<Formula> lhs = formula(binary->getLHS()), rhs = formula(binary->getRHS());
  if (!lhs || !rhs)
    return std::nullopt;
  return Formula{.op = binary->getOpcodeStr().front(), .operands = {*lhs, *rhs}};
}

/// `type` is a pointer, or the array that a parameter is declared as.
void Reader::describePointee(CVariable &pointer, QualType type) const {
  if (type->isPointerType()) {
    pointer.extents.emplace_back();
    type = type->getPointeeType();
  }
  for (; const ArrayType *array = ast.getAsArrayType(type); type = array->getElementType()) {
    std::optional<Formula> &extent = pointer.extents.emplace_back();
    if (const auto *constant = dyn_cast<ConstantArrayType>(array))
      extent = Formula{.number = constant->getSExtSize()};
    else if (const auto *variable = dyn_cast<VariableArrayType>(array);
             variable && variable->getSizeExpr())
      extent = formula(variable->getSizeExpr());
  }
  pointer.type = describe(type, /*isBehindPointer=*/true);
}

void Reader::addFields(CType &type, const RecordDecl *record, bool isBehindPointer) const {
  for (const FieldDecl *field : record->fields()) {
    CVariable member;
    member.name = field->getNameAsString();
    member.offset = static_cast<int64_t>(ast.getFieldOffset(field) / 8);
    QualType element = field->getType();
    for (; const auto *array = ast.getAsConstantArrayType(element);
         element = array->getElementType())
      member.counts.push_back(array->getSExtSize());
    if (!element->isPointerType())
      member.type = describe(element, isBehindPointer);
    else if (isBehindPointer)
      member.extents.emplace_back();
    else
      describePointee(member, element);

    if (field->isBitField() || (!member.isPointer() && member.type.kind == CType::Kind::Opaque)) {
      type.hasHiddenFields = true;
    } else if (field->isAnonymousStructOrUnion()) {
      type.hasHiddenFields |= member.type.hasHiddenFields;
      for (CVariable &inner : member.type.fields)
        type.fields.emplace_back(std::move(inner)).offset += member.offset;
    } else {
      type.fields.push_back(std::move(member));
    }
  }
}

static CType::Kind kindOf(QualType type) {
  auto isReal = [](QualType part) {
    return part->isSpecificBuiltinType(BuiltinType::Float) ||
           part->isSpecificBuiltinType(BuiltinType::Double);
  };
  if (type->isBooleanType())
    return CType::Kind::Bool;
  if (type->isIntegerType())
    return type->isSignedIntegerOrEnumerationType() ? CType::Kind::Signed : CType::Kind::Unsigned;
  if (isReal(type))
    return CType::Kind::Real;
  if (const auto *complex = type->getAs<ComplexType>();
      complex && isReal(complex->getElementType()))
    return CType::Kind::Complex;
  return type->isStructureType() ? CType::Kind::Struct : CType::Kind::Opaque;
}

CType Reader::describe(QualType type, bool isBehindPointer) const {
  CType result;
  if (type->isIncompleteType() || (type->isIntegerType() && ast.getTypeSize(type) > 64))
    return result;
  result.kind = kindOf(type);
  result.bytes = ast.getTypeSizeInChars(type).getQuantity();
  result.alignment = ast.getTypeAlignInChars(type).getQuantity();
  if (result.kind != CType::Kind::Struct) {
    result.name = type.getUnqualifiedType().getAsString();
    return result;
  }
  const RecordDecl *record = type->getAsRecordDecl();
  const TypedefNameDecl *alias = record->getTypedefNameForAnonDecl();
  result.name = alias ? alias->getNameAsString() : record->getNameAsString();
  addFields(result, record, isBehindPointer);
  return result;
}

Prototype Reader::read() const {
  Prototype prototype;
  ArrayRef<ParmVarDecl *> parameters = function->parameters();
  if (interface && interface.getResult() != "void") {
    prototype.result = describe(parameters.back()->getType()->getPointeeType(), true);
    parameters = parameters.drop_back();
  }
  for (const ParmVarDecl *parameter : parameters) {
    CVariable &variable = prototype.parameters.emplace_back();
    variable.name = nameOf(parameter);
    if (parameter->getType()->isPointerType())
      describePointee(variable, parameter->getOriginalType());
    else
      variable.type = describe(parameter->getType(), /*isBehindPointer=*/false);
  }
  for (const Decl *decl : ast.getTranslationUnitDecl()->decls())
    if (const auto *list = dyn_cast<EnumDecl>(decl);
        list && !ast.getSourceManager().isInSystemHeader(list->getLocation()))
      for (const EnumConstantDecl *entry : list->enumerators())
        (list->getName() == "gpuopt_status" ? prototype.statuses : prototype.enumerators)
            .emplace_back(entry->getNameAsString(),
                          entry->getInitVal().extOrTrunc(64).getSExtValue());
  return prototype;
}

mlir::FailureOr<Prototype> readPrototype(StringRef header, StringRef name, InterfaceAttr interface,
                                         mlir::Location location) {
  bool isCharUnsigned = interface && interface.getFlags() &&
                        hasUnsignedChar(interface.getFlags().getAsValueRange<mlir::StringAttr>());
  IgnoringDiagConsumer silent;
  std::unique_ptr<ASTUnit> unit = tooling::buildASTFromCodeWithArgs(
      header, {"-xc", "-w", isCharUnsigned ? "-funsigned-char" : "-fsigned-char"}, "header.h",
      llvmToolPath("clang"), std::make_shared<PCHContainerOperations>(),
      tooling::getClangStripDependencyFileAdjuster(), {}, &silent);
  if (unit && !unit->getDiagnostics().hasErrorOccurred())
    for (const Decl *decl : unit->getASTContext().getTranslationUnitDecl()->decls())
      if (const auto *function = dyn_cast<FunctionDecl>(decl);
          function && function->getName() == (name + "_host").str())
        return Reader(unit->getASTContext(), function, interface).read();
  return mlir::emitError(location)
         << "other languages call '" << name
         << "' through C, which lacks a type of its signature; use numbers, pointers and structs";
}

} // namespace gpuopt
