#include "Condition.h"
#include "gpuopt/Schedule/Lookup.h"
#include "gpuopt/Schedule/Primitives.h"
#include "gpuopt/Support/Suggest.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace gpuopt::scheduling {

static LogicalResult checkValue(NestOp nest, StringRef name, int64_t value, Location loc) {
  BlockArgument argument = argumentNamed(nest, name);
  if (argument && argument.getType().isInteger()) {
    unsigned bits = argument.getType().getIntOrFloatBitWidth();
    if (llvm::isIntN(bits, value) || llvm::isUIntN(bits, value))
      return success();
    return emitError(loc) << "'" << name << "' has " << bits << " bits, so it cannot be " << value;
  }
  auto function = nest->getParentOfType<func::FuncOp>();
  SmallVector<StringRef> integers;
  for (auto [number, type] : llvm::enumerate(function.getArgumentTypes()))
    if (auto source = function.getArgAttrOfType<ArgumentAttr>(number, attr::argument);
        source && type.isInteger())
      integers.push_back(source.getValue());
  return emitError(loc) << "'" << name << "' is not an integer parameter of the function (it has "
                        << (integers.empty() ? "none" : llvm::join(integers, ", ")) << ")"
                        << didYouMean(name, integers);
}

LogicalResult specialize(NestOp nest, ArrayRef<std::pair<StringRef, int64_t>> values,
                         Location loc) {
  auto function = nest->getParentOfType<func::FuncOp>();
  if (!function)
    return emitError(loc, "the nest is in no function");
  if (values.empty())
    return emitError(loc, "specialize needs at least one parameter, as in specialize{n = 4096}");
  Builder builder(nest);
  NamedAttrList named;
  for (auto [name, value] : values) {
    name = fullName(nest, name, /*isArray=*/false);
    if (failed(checkValue(nest, name, value, loc)))
      return failure();
    if (named.set(name, builder.getI64IntegerAttr(value)))
      return emitError(loc) << "'" << name << "' is given twice";
  }

  DictionaryAttr wanted = named.getDictionary(nest.getContext());
  SmallVector<Attribute> versions;
  if (auto earlier = function->getAttrOfType<ArrayAttr>(attr::specializations))
    llvm::append_range(versions, earlier);
  for (Attribute version : versions)
    if (cast<SpecializationAttr>(version).getValues() == wanted) {
      emitRemark(loc, "there is a version for these values already");
      return success();
    }
  versions.push_back(builder.getAttr<SpecializationAttr>(wanted, loc));
  function->setAttr(attr::specializations, builder.getArrayAttr(versions));
  return success();
}

} // namespace gpuopt::scheduling
