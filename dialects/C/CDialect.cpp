#include "gpuopt/C/Signature.h"

#include "gpuopt/C/Marks.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

#include "gpuopt/C/SignatureDialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "gpuopt/C/SignatureAttributes.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "gpuopt/C/SignatureTypes.cpp.inc"

using namespace mlir;

namespace gpuopt::c {

namespace {
/// Prints each struct once, above the module.
struct Aliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::getAlias;
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Type type, raw_ostream &os) const override {
    auto record = dyn_cast<RecordType>(type);
    if (!record || record.getFields().empty())
      return AliasResult::NoAlias;
    os << (record.getName() ? record.getName().getValue() : "struct");
    return AliasResult::OverridableAlias;
  }
};
} // namespace

void CDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "gpuopt/C/SignatureAttributes.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "gpuopt/C/SignatureTypes.cpp.inc"
      >();
  addInterfaces<Aliases>();
}

LogicalResult CDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  if (attribute.getName() == parallelName && isa<UnitAttr>(attribute.getValue()))
    return success();
  if (attribute.getName() != signatureName || !isa<SignatureAttr>(attribute.getValue()))
    return op->emitError() << "expected '" << signatureName << " = #c.signature<...>'";
  return success();
}

using ErrorEmitter = function_ref<InFlightDiagnostic()>;

LogicalResult ScalarType::verify(ErrorEmitter emitError, StringRef name) {
  if (!findScalar(name))
    return emitError() << "'" << name << "' is not in the table of scalar types";
  return success();
}

static bool isExpression(Attribute value) {
  return isa<IntegerAttr, NameAttr, OperationAttr>(value);
}

static bool isCType(Type type) { return isa<CDialect>(type.getDialect()); }

LogicalResult ArrayType::verify(ErrorEmitter emitError, Type, Attribute extent) {
  if (extent && !isExpression(extent))
    return emitError() << "an extent is an integer, a #c.name or a #c.operation";
  return success();
}

static bool takes(StringRef op, ArrayRef<Attribute> operands) {
  if (operands.empty() || !isExpression(operands[0]))
    return false;
  if (op == "." || op == "->")
    return operands.size() == 2 && isa<StringAttr>(operands[1]);
  if (op == "cast" || op == "widen")
    return operands.size() == 2 && isa<TypeAttr>(operands[1]) &&
           isCType(cast<TypeAttr>(operands[1]).getValue());
  static constexpr StringLiteral byArity[] = {
      "() + - ~ ! *", "[] + - * / % << >> < > <= >= == != & | ^ && ||", "?:"};
  return operands.size() <= std::size(byArity) && llvm::all_of(operands, isExpression) &&
         llvm::is_contained(llvm::split(byArity[operands.size() - 1], ' '), op);
}

LogicalResult OperationAttr::verify(ErrorEmitter emitError, StringRef op,
                                    ArrayRef<Attribute> operands) {
  if (!takes(op, operands))
    return emitError() << "'" << op << "' is no operator for these operands";
  return success();
}

LogicalResult SignatureAttr::verify(ErrorEmitter emitError, ArrayRef<VariableAttr>, Type result,
                                    ArrayRef<VariableAttr>, StringAttr, ArrayRef<StringAttr>,
                                    bool) {
  if (result && !isCType(result))
    return emitError() << "the result must be a C type";
  return success();
}

std::vector<std::string> SignatureAttr::getClangFlags() const {
  std::vector<std::string> flags;
  for (StringAttr flag : getFlags())
    flags.push_back(flag.str());
  return flags;
}

SignatureAttr signatureOf(Operation *function) {
  return function->getAttrOfType<SignatureAttr>(signatureName);
}

void setSignature(Operation *function, SignatureAttr signature) {
  function->setAttr(signatureName, signature);
}

} // namespace gpuopt::c
