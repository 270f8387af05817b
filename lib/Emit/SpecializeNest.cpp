// Copies a planned nest for the argument values that the recipe names.
#include "EmitSteps.h"
#include "gpuopt/Analysis/Nest.h"
#include "gpuopt/Dialect/Folding.h"
#include "gpuopt/Dialect/Origins.h"
#include "gpuopt/Support/Log.h"
#include "gpuopt/Support/Walks.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace gpuopt {
namespace {

struct Version {
  SmallVector<std::pair<BlockArgument, APInt>> values;
  std::string label;
  Location origin;
};

FailureOr<Version> readVersion(func::FuncOp function, SpecializationAttr request) {
  DictionaryAttr values = request.getValues();
  Version version{{}, {}, request.getOrigin()};
  for (BlockArgument argument : function.getArguments()) {
    ArgumentAttr source = originOf(argument);
    auto value = source ? values.getAs<IntegerAttr>(source.getValue()) : nullptr;
    if (!value || !argument.getType().isInteger())
      continue;
    version.values.emplace_back(
        argument, value.getValue().sextOrTrunc(argument.getType().getIntOrFloatBitWidth()));
    version.label += (version.label.empty() ? "" : "_") + source.getValue().str() +
                     llvm::toString(value.getValue(), 10, /*Signed=*/true);
  }
  if (version.values.empty() || version.values.size() != values.size())
    return emitError(version.origin, "a specialization must give values to integer arguments");
  return version;
}

bool usesAny(Operation &op, const IRMapping &mapping) {
  auto isMapped = [&](Value operand) { return mapping.contains(operand); };
  return anyOpOf(&op,
                 [&](Operation *inner) { return llvm::any_of(inner->getOperands(), isMapped); });
}

/// Repeats and folds what the prologue computes from the mapped values, arrays' strides included.
void refold(OpBuilder &builder, ArrayRef<Operation *> prologue, IRMapping &mapping) {
  for (Operation *op : prologue) {
    if (op->getNumResults() == 0 || !isMemoryEffectFree(op) || !usesAny(*op, mapping))
      continue;
    Operation *copy = builder.clone(*op, mapping);
    SmallVector<Value> folded;
    if (foldsExactly(copy) && succeeded(builder.tryFold(copy, folded)) && !folded.empty()) {
      mapping.map(op->getResults(), folded);
      copy->erase();
    }
  }
}

/// Adds the parameters that have become constants to the context.
LogicalResult fixParameters(NestOp nest, Location origin) {
  isl::set context = contextOf(nest);
  for (auto [name, parameter] :
       llvm::zip_equal(nest.getNames().getAsValueRange<StringAttr>(), nest.getParameters()))
    if (std::optional<int64_t> value = getConstantIntValue(parameter))
      context = context.intersect(poly::parse<isl::set>(
          ("[" + name + "] -> { : " + name + " = " + Twine(*value) + " }").str()));
  if (context.is_empty())
    return emitError(origin, "these values contradict what is known of the parameters, so their "
                             "version could never run");
  nest.setContextSet(poly::print(context));
  return success();
}

/// Leaves `nest` in the `else` branch of the new version.
LogicalResult addVersion(NestOp nest, ArrayRef<Operation *> prologue, const Version &version) {
  ImplicitLocOpBuilder builder(version.origin, nest);
  logDecision(version.origin, "adds the version '{0}'", version.label);
  IRMapping mapping;
  Value matches = arith::ConstantIntOp::create(builder, 1, 1);
  for (const auto &[argument, value] : version.values) {
    Value constant =
        arith::ConstantOp::create(builder, builder.getIntegerAttr(argument.getType(), value));
    mapping.map(argument, constant);
    matches = builder.createOrFold<arith::AndIOp>(
        arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, argument, constant), matches);
  }
  auto branch = scf::IfOp::create(builder, matches, /*withElseRegion=*/true);
  nest->moveBefore(branch.elseYield());
  builder.setInsertionPoint(branch.thenYield());
  refold(builder, prologue, mapping);
  auto copy = cast<NestOp>(builder.clone(*nest, mapping));
  copy.walk([&](KernelOp kernel) {
    kernel->setAttr(attr::specialized, builder.getStringAttr(version.label));
  });
  return fixParameters(copy, version.origin);
}

} // namespace

LogicalResult specialize(NestOp nest) {
  auto function = dyn_cast<func::FuncOp>(nest->getParentOp());
  auto requests = function ? function->getAttrOfType<ArrayAttr>(attr::specializations) : nullptr;
  if (!requests)
    return success();
  function->removeAttr(attr::specializations);
  SmallVector<Version> versions;
  for (auto request : requests.getAsRange<SpecializationAttr>()) {
    FailureOr<Version> version = readVersion(function, request);
    if (failed(version))
      return failure();
    versions.push_back(*version);
  }
  // Otherwise {n = 1} could hide {n = 1, m = 2}.
  llvm::sort(versions, [](const Version &a, const Version &b) {
    return std::pair(b.values.size(), a.label) < std::pair(a.values.size(), b.label);
  });
  SmallVector<Operation *> prologue;
  for (Operation &op : llvm::make_range(nest->getBlock()->begin(), nest->getIterator()))
    prologue.push_back(&op);
  return success(llvm::all_of(versions, [&](const Version &version) {
    return succeeded(addVersion(nest, prologue, version));
  }));
}

} // namespace gpuopt
