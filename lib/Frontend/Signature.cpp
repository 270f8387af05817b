// Turns Clang's types into those of the `c` dialect, with the layout that Clang has computed.

#include "Signature.h"

#include "Arithmetic.h"
#include "Syntax.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace gpuopt::frontend {

mlir::Attribute SignatureBuilder::convertExtent(const Expr *expr) {
  expr = expr->IgnoreImpCasts();
  if (Expr::EvalResult result; expr->EvaluateAsInt(result, b.ast))
    return b.getI64IntegerAttr(result.Val.getInt().extOrTrunc(64).getSExtValue());
  auto operation = [&](StringRef op, ArrayRef<const Expr *> operands,
                       mlir::Attribute last = {}) -> mlir::Attribute {
    auto parts = llvm::map_to_vector(operands, [&](const Expr *e) { return convertExtent(e); });
    if (llvm::is_contained(parts, mlir::Attribute()))
      return nullptr;
    if (last)
      parts.push_back(last);
    return c::OperationAttr::get(b.getContext(), op, parts);
  };
  if (const VarDecl *variable = isa<DeclRefExpr>(expr) ? variableOf(expr) : nullptr)
    return c::NameAttr::get(b.getContext(), b.getStringAttr(variable->getName()));
  if (const auto *parentheses = dyn_cast<ParenExpr>(expr))
    return operation("()", parentheses->getSubExpr());
  if (const auto *member = dyn_cast<MemberExpr>(expr)) {
    const auto *holder = dyn_cast<MemberExpr>(member->getBase());
    const MemberExpr *access =
        holder && !holder->getMemberDecl()->getIdentifier() ? holder : member;
    return operation(access->isArrow() ? "->" : ".", access->getBase(),
                     b.getStringAttr(member->getMemberDecl()->getName()));
  }
  if (const auto *element = dyn_cast<ArraySubscriptExpr>(expr))
    return operation("[]", {element->getLHS(), element->getRHS()});
  if (const auto *choice = dyn_cast<ConditionalOperator>(expr))
    return operation("?:", {choice->getCond(), choice->getTrueExpr(), choice->getFalseExpr()});
  if (const auto *op = dyn_cast<BinaryOperator>(expr);
      op && !op->isAssignmentOp() && !op->isCommaOp() && !op->isPtrMemOp())
    return operation(op->getOpcodeStr(), {op->getLHS(), op->getRHS()});
  if (const auto *op = dyn_cast<UnaryOperator>(expr);
      op && (op->isArithmeticOp() || op->getOpcode() == UO_Deref))
    return operation(UnaryOperator::getOpcodeStr(op->getOpcode()), op->getSubExpr());
  const auto *conversion = dyn_cast<ExplicitCastExpr>(expr);
  mlir::Type target = conversion ? convert(expr->getType()) : nullptr;
  if (!target)
    return nullptr;
  const Expr *operand = conversion->getSubExprAsWritten();
  bool widens = expr->getType()->isIntegerType() && operand->getType()->isIntegerType() &&
                b.ast.getTypeSize(operand->getType()) <= b.ast.getTypeSize(expr->getType());
  return operation(widens ? "widen" : "cast", operand, mlir::TypeAttr::get(target));
}

/// Null for a type that has no name, neither its own nor a typedef's.
static mlir::StringAttr nameOf(Emitter &b, const TagDecl *tag) {
  const NamedDecl *named = tag->getTypedefNameForAnonDecl();
  named = named ? named : tag;
  return named->getName().empty() ? nullptr : b.getStringAttr(named->getName());
}

static bool canCName(Emitter &b, const TagDecl *tag) {
  return !b.ast.getLangOpts().CPlusPlus || !nameOf(b, tag) ||
         (tag->getDeclContext()->getRedeclContext()->isTranslationUnit() &&
          !isa<ClassTemplateSpecializationDecl>(tag));
}

/// The header must not define these again.
static bool isSystemTag(Emitter &b, const TagDecl *tag) {
  return !tag->getName().empty() && b.ast.getSourceManager().isInSystemHeader(tag->getLocation());
}

mlir::Type SignatureBuilder::convertEnum(const EnumDecl *list) {
  if (list->getIntegerType().isNull())
    return nullptr;
  auto integer = dyn_cast_if_present<c::ScalarType>(convert(list->getIntegerType()));
  // Not every C compiler can give an enum its underlying type.
  bool isPlain = list->getDefinition() && nameOf(b, list) && canCName(b, list) &&
                 !isSystemTag(b, list) && !list->isFixed() && !list->hasAttr<ModeAttr>();
  if (!integer || !isPlain)
    return isExact && !enclosingRecords && nameOf(b, list) ? nullptr : integer;
  SmallVector<c::EnumeratorAttr> enumerators;
  for (const EnumConstantDecl *entry : list->getDefinition()->enumerators())
    enumerators.push_back(
        c::EnumeratorAttr::get(b.getContext(), b.getStringAttr(entry->getName()),
                               entry->getInitVal().extOrTrunc(64).getSExtValue()));
  return c::EnumType::get(b.getContext(), nameOf(b, list), list->getName().empty(),
                          list->getDefinition()->hasAttr<PackedAttr>(), integer, enumerators);
}

mlir::Type SignatureBuilder::convertRecord(const RecordDecl *record) {
  record = record->getDefinition();
  if (!record || !canCName(b, record) || isSystemTag(b, record))
    return nullptr;
  if (const auto *cxx = dyn_cast<CXXRecordDecl>(record);
      cxx && (cxx->getNumBases() || !cxx->isTriviallyCopyable() || cxx->isLambda()))
    return nullptr;
  if (auto [known, isNew] = records.try_emplace(record); !isNew)
    return known->second;
  llvm::SaveAndRestore inside(enclosingRecords, enclosingRecords + 1);
  SmallVector<c::FieldAttr> fields;
  for (const FieldDecl *field : record->fields()) {
    mlir::Type type = convert(field->getType());
    if (!type)
      return nullptr;
    int64_t natural = b.ast.getTypeAlignInChars(field->getType().getCanonicalType()).getQuantity();
    int64_t actual = b.ast.getDeclAlign(field).getQuantity();
    fields.push_back(c::FieldAttr::get(
        b.getContext(), b.getStringAttr(field->getName()), type,
        static_cast<int64_t>(b.ast.getFieldOffset(field) / 8),
        field->isBitField() ? std::optional<int64_t>(field->getBitWidthValue()) : std::nullopt,
        actual == natural ? 0 : actual, actual < natural));
  }
  QualType whole = b.ast.getCanonicalTagType(record);
  return records[record] = c::RecordType::get(
             b.getContext(), nameOf(b, record), record->getTypedefNameForAnonDecl() != nullptr,
             record->isUnion(), b.bytes(whole), b.ast.getTypeAlignInChars(whole).getQuantity(),
             record->getMaxAlignment() / 8, fields);
}

mlir::Type SignatureBuilder::convertPointee(QualType type) {
  if (mlir::Type converted = convert(type))
    return converted;
  const RecordDecl *record = type->getAsRecordDecl();
  if (record && record->getIdentifier() && canCName(b, record))
    return qualify(c::RecordType::get(b.getContext(), nameOf(b, record), /*is_typedef=*/false,
                                      record->isUnion(), std::nullopt, 1, 0, {}),
                   type);
  if (isExact && !enclosingRecords)
    return nullptr;
  return qualify(c::OpaqueType::get(b.getContext(), "void"), b.ast.getBaseElementType(type));
}

mlir::Type SignatureBuilder::convertUnqualified(QualType type) {
  // The user's typedefs are spelled out, so that they cannot clash with the user's own.
  for (const auto *alias = type->getAs<TypedefType>(); alias;
       alias = alias->desugar()->getAs<TypedefType>())
    if (const c::Scalar *row = c::findScalar(alias->getDecl()->getName());
        row && b.ast.getSourceManager().isInSystemHeader(alias->getDecl()->getLocation()))
      return c::ScalarType::get(b.getContext(), row->name);
  if (type->isPointerType() || type->isReferenceType()) {
    mlir::Type pointee = convertPointee(type->getPointeeType());
    return pointee ? c::PointerType::get(b.getContext(), pointee) : nullptr;
  }
  if (const TagDecl *tag = type->getAsTagDecl())
    return isa<EnumDecl>(tag) ? convertEnum(cast<EnumDecl>(tag))
                              : convertRecord(cast<RecordDecl>(tag));
  if (const c::Scalar *row = scalarRow(b.ast, type))
    return c::ScalarType::get(b.getContext(), row->name);
  if (!type->isBuiltinType() && !type->isAnyComplexType())
    return nullptr;
  return c::OpaqueType::get(
      b.getContext(),
      type.getCanonicalType().getUnqualifiedType().getAsString(b.ast.getPrintingPolicy()));
}

mlir::Type SignatureBuilder::qualify(mlir::Type converted, QualType type) {
  if (type.isRestrictQualified())
    converted = c::RestrictType::get(b.getContext(), converted);
  if (type.isVolatileQualified())
    converted = c::VolatileType::get(b.getContext(), converted);
  return type.isConstQualified() ? c::ConstType::get(b.getContext(), converted) : converted;
}

mlir::Type SignatureBuilder::convert(QualType type) {
  const ArrayType *array = b.ast.getAsArrayType(type);
  if (!array) {
    mlir::Type converted = convertUnqualified(type);
    return converted ? qualify(converted, type) : nullptr;
  }
  mlir::Attribute extent;
  if (const auto *constant = dyn_cast<ConstantArrayType>(array))
    extent = b.getI64IntegerAttr(constant->getSExtSize());
  else if (const auto *variable = dyn_cast<VariableArrayType>(array);
           variable && variable->getSizeExpr())
    extent = convertExtent(variable->getSizeExpr());
  mlir::Type element = convert(array->getElementType());
  if (!element || (!extent && isa<VariableArrayType>(array)))
    return nullptr;
  return c::ArrayType::get(b.getContext(), element, extent);
}

mlir::Type SignatureBuilder::require(QualType type) {
  if (mlir::Type converted = convert(type))
    return converted;
  if (type->isVariablyModifiedType())
    b.refuse("an array size in the signature calls a function; pass the size as a parameter");
  b.refuse("C cannot name the type '" + type.getAsString(b.ast.getPrintingPolicy()) +
           "'; use numbers, '_Complex', pointers and plain file-scope structs in the signature");
}

void SignatureBuilder::addParameter(StringRef name, QualType type) {
  // The first size is no part of the type, so one that the header cannot compute is left out.
  mlir::Type declared = type->isArrayType() ? convert(type) : nullptr;
  if (!declared)
    declared = require(b.ast.getAdjustedParameterType(type));
  parameters.push_back(c::VariableAttr::get(name, declared));
}

void SignatureBuilder::addVariable(const VarDecl *variable) {
  llvm::SaveAndRestore anySymbol(isExact, false);
  variables.push_back(c::VariableAttr::get(variable->getName(), require(variable->getType())));
}

c::SignatureAttr SignatureBuilder::finish(QualType result, StringRef source,
                                          ArrayRef<std::string> flags, bool hasCxxLinkage) {
  return c::SignatureAttr::get(
      b.getContext(), parameters,
      result->isVoidType() ? nullptr : require(result.getUnqualifiedType()), variables,
      source.empty() ? nullptr : b.getStringAttr(source),
      llvm::map_to_vector(flags, [&](const std::string &flag) { return b.getStringAttr(flag); }),
      hasCxxLinkage);
}

c::SignatureAttr describeFunction(Emitter &b, const FunctionDecl *function,
                                  ArrayRef<const VarDecl *> externals, StringRef source,
                                  ArrayRef<std::string> flags) {
  bool isCxx = b.ast.getLangOpts().CPlusPlus;
  SignatureBuilder builder(b, /*isExact=*/isCxx);
  for (const ParmVarDecl *parameter : function->parameters()) {
    At at(b, parameter->getLocation());
    builder.addParameter(nameOf(parameter), isNumber(parameter->getType())
                                                ? passedType(parameter)
                                                : parameter->getOriginalType());
  }
  for (const VarDecl *variable : externals)
    builder.addVariable(variable);
  return builder.finish(function->getReturnType(), source, flags, isCxx && !function->isExternC());
}

} // namespace gpuopt::frontend
