#include "Prototype.h"

using namespace mlir;

namespace gpuopt::bindings {

static std::optional<Formula> formulaOf(Attribute extent, c::SignatureAttr signature) {
  if (auto number = dyn_cast_if_present<IntegerAttr>(extent))
    return Formula{.number = number.getValue().sextOrTrunc(64).getSExtValue()};
  if (auto name = dyn_cast_if_present<c::NameAttr>(extent))
    return c::resolve(signature, name.getName()).isParameter
               ? std::optional(Formula{.name = name.getName().str()})
               : std::nullopt;
  auto operation = dyn_cast_if_present<c::OperationAttr>(extent);
  if (!operation)
    return std::nullopt;
  StringRef op = operation.getOp();
  ArrayRef<Attribute> operands = operation.getOperands();
  std::optional<Formula> first = formulaOf(operands[0], signature);
  if (!first || op == "()" || op == "widen")
    return first;
  if (op == ".")
    return Formula{.name = first->name + "." + cast<StringAttr>(operands[1]).str()};
  if (operands.size() != 2 || !llvm::is_contained({"+", "-", "*", "/", "%"}, op))
    return std::nullopt;
  std::optional<Formula> second = formulaOf(operands[1], signature);
  return second ? std::optional(Formula{.op = op.front(), .operands = {*first, *second}})
                : std::nullopt;
}

static CType describe(Type type, c::SignatureAttr signature, bool isBehindPointer);

/// `type` is a pointer, or the array that a parameter is declared as.
static void describePointee(CVariable &pointer, Type type, c::SignatureAttr signature) {
  do {
    auto array = dyn_cast<c::ArrayType>(type);
    pointer.extents.push_back(array ? formulaOf(array.getExtent(), signature) : std::nullopt);
    type = c::elementOf(type);
  } while (isa<c::ArrayType>(type));
  pointer.type = describe(type, signature, /*isBehindPointer=*/true);
}

static void addField(CType &type, c::FieldAttr field, c::SignatureAttr signature,
                     bool isBehindPointer) {
  CVariable member;
  member.name = field.getName().str();
  member.offset = field.getOffset();
  Type element = field.getType();
  for (c::ArrayType array; (array = dyn_cast<c::ArrayType>(element)) &&
                           llvm::isa_and_present<IntegerAttr>(array.getExtent());
       element = array.getElement())
    member.counts.push_back(formulaOf(array.getExtent(), signature)->number);
  if (!isa<c::PointerType>(c::unqualified(element)))
    member.type = describe(element, signature, isBehindPointer);
  else if (isBehindPointer)
    member.extents.emplace_back();
  else
    describePointee(member, element, signature);

  if (field.getBits() || (!member.isPointer() && member.type.isOpaque())) {
    type.hasHiddenFields = true;
  } else if (member.name.empty()) {
    type.hasHiddenFields |= member.type.hasHiddenFields;
    for (CVariable &inner : member.type.fields)
      type.fields.emplace_back(std::move(inner)).offset += member.offset;
  } else {
    type.fields.push_back(std::move(member));
  }
}

static CType describe(Type type, c::SignatureAttr signature, bool isBehindPointer) {
  CType result;
  result.number = c::scalarOf(type);
  if (result.number) {
    result.bytes = result.number->bytes;
    result.alignment = result.number->alignment();
  }
  auto record = dyn_cast<c::RecordType>(c::unqualified(type));
  if (!record || record.getIsUnion() || !record.getBytes())
    return result;
  result.isStruct = true;
  result.name = record.getName() ? record.getName().str() : "";
  result.bytes = *record.getBytes();
  result.alignment = record.getAlignment();
  for (c::FieldAttr field : record.getFields())
    addField(result, field, signature, isBehindPointer);
  return result;
}

Prototype::Prototype(c::SignatureAttr signature) {
  if (signature.getResult())
    result = describe(signature.getResult(), signature, /*isBehindPointer=*/true);
  for (c::VariableAttr parameter : signature.getParameters()) {
    CVariable &variable = parameters.emplace_back();
    variable.name = parameter.getName().str();
    if (c::elementOf(parameter.getType()))
      describePointee(variable, parameter.getType(), signature);
    else
      variable.type = describe(parameter.getType(), signature, /*isBehindPointer=*/false);
  }
  signature.walk([&](c::EnumeratorAttr entry) {
    enumerators.emplace_back(entry.getName().str(), entry.getValue());
  });
}

} // namespace gpuopt::bindings
