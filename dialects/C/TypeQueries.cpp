// Questions about C types, and about the parts of a signature.

#include "gpuopt/C/Signature.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace gpuopt::c {

ScalarType scalarFor(Type type) {
  const Scalar *row = findScalar(type);
  return row ? ScalarType::get(type.getContext(), row->name) : nullptr;
}

Type untypedPointer(MLIRContext *context) {
  return PointerType::get(context, OpaqueType::get(context, "void"));
}

Type unqualified(Type type) {
  return TypeSwitch<Type, Type>(type)
      .Case<ConstType, VolatileType, RestrictType>(
          [](auto qualified) { return unqualified(qualified.getType()); })
      .Default(type);
}

Type elementOf(Type type) {
  type = unqualified(type);
  if (auto pointer = dyn_cast<PointerType>(type))
    return pointer.getPointee();
  auto array = dyn_cast<ArrayType>(type);
  return array ? array.getElement() : nullptr;
}

Type innermost(Type type) {
  while (Type element = elementOf(type))
    type = element;
  return type;
}

const Scalar *scalarOf(Type type) {
  type = unqualified(type);
  if (auto list = dyn_cast<EnumType>(type))
    type = list.getInteger();
  auto scalar = dyn_cast<ScalarType>(type);
  return scalar ? &scalar.row() : nullptr;
}

Type decayed(Type type) {
  auto array = dyn_cast<ArrayType>(type);
  return array ? PointerType::get(type.getContext(), array.getElement()) : type;
}

bool hasRunTimeRows(Type type) {
  for (Type row = elementOf(type); row; row = elementOf(row))
    if (auto array = dyn_cast<ArrayType>(row);
        array && llvm::isa_and_present<NameAttr, OperationAttr>(array.getExtent()))
      return true;
  return false;
}

/// Also looks into anonymous structs.
static Type typeOfMember(Type type, StringRef name) {
  auto record = dyn_cast<RecordType>(unqualified(innermost(type)));
  for (FieldAttr field : record ? record.getFields() : ArrayRef<FieldAttr>()) {
    if (field.getName() == name)
      return field.getType();
    if (Type inner = field.getName().empty() ? typeOfMember(field.getType(), name) : nullptr)
      return inner;
  }
  return nullptr;
}

static StringRef takeName(StringRef &text) {
  StringRef name = text.take_front(text.find_first_of(".[ "));
  text = text.drop_front(name.size());
  return name;
}

Type typeOfPart(Type whole, StringRef path) {
  while (whole && !path.empty()) {
    if (path.consume_front("."))
      whole = typeOfMember(whole, takeName(path));
    else if (path.consume_front("["))
      std::tie(whole, path) = std::pair(elementOf(whole), path.split(']').second);
    else
      return nullptr;
  }
  return whole;
}

Origin resolve(SignatureAttr signature, StringRef label) {
  Origin origin;
  origin.prefix = label.take_while([](char c) { return c == '&' || c == '('; });
  label = label.drop_front(origin.prefix.size());
  StringRef name = takeName(label);
  origin.path = label.take_front(label.find(' '));
  origin.suffix = label.drop_front(origin.path.size());
  for (VariableAttr variable :
       llvm::concat<const VariableAttr>(signature.getParameters(), signature.getVariables())) {
    if (variable.getName() != name)
      continue;
    origin.variable = variable;
    origin.isParameter = llvm::is_contained(signature.getParameters(), variable);
    origin.type = typeOfPart(variable.getType(), origin.path);
    break;
  }
  return origin;
}

} // namespace gpuopt::c
