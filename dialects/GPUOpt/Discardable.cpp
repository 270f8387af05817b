// Verifies the attributes of Discardable.td: their names, their types, and what they stand on.

#include "gpuopt/Dialect/GPUOptDialect.h"
#include "gpuopt/Support/Suggest.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace gpuopt;

namespace {

struct Discardable {
  StringLiteral name;
  StringLiteral type;
  StringLiteral hosts;
  bool (*fits)(Attribute);
};

#include "gpuopt/Dialect/Discardable.cpp.inc"
#define GET_Discardables_IMPL
#include "gpuopt/Dialect/DiscardableTable.inc"

} // namespace

static LogicalResult verifyAttribute(Operation *op, NamedAttribute attribute,
                                     function_ref<bool(StringRef)> isHost) {
  StringRef name = attribute.getName();
  const auto *entry =
      llvm::find_if(Discardables, [&](const Discardable &known) { return known.name == name; });
  if (entry == std::end(Discardables)) {
    auto names = llvm::map_to_vector(
        Discardables, [](const Discardable &known) -> StringRef { return known.name; });
    return op->emitOpError("has the unknown attribute '") << name << "'" << didYouMean(name, names);
  }
  if (llvm::none_of(llvm::split(entry->hosts, ", "), isHost))
    return op->emitOpError("has '") << name << "' in the wrong place; it goes on: " << entry->hosts;
  if (!entry->fits(attribute.getValue()))
    return op->emitOpError("has ")
           << attribute.getValue() << " as '" << name << "'; expected: " << entry->type;
  return success();
}

LogicalResult GPUOptDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  StringRef name = op->getName().getStringRef();
  return verifyAttribute(op, attribute, [&](StringRef host) {
    return host.consume_back("*") ? name.starts_with(host) : name == host;
  });
}

LogicalResult GPUOptDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned argument,
                                                      NamedAttribute attribute) {
  bool isPointer = isa<MemRefType>(cast<FunctionOpInterface>(op).getArgumentTypes()[argument]);
  return verifyAttribute(op, attribute, [&](StringRef host) {
    return (host.consume_front("argument of ") ||
            (isPointer && host.consume_front("pointer of "))) &&
           host == op->getName().getStringRef();
  });
}

LogicalResult GPUOptDialect::verifyRegionResultAttribute(Operation *op, unsigned, unsigned,
                                                         NamedAttribute attribute) {
  return verifyAttribute(op, attribute, [](StringRef) { return false; });
}
