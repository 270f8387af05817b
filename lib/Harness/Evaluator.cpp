#include "Evaluator.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace gpuopt;

/// The guess for a loop whose bounds are loaded from an array.
constexpr double loadedTrips = 8;

Evaluator::Evaluator(func::FuncOp function, ArrayRef<Attribute> arguments) {
  for (auto [argument, value] : llvm::zip(function.getArguments(), arguments))
    known[argument] = value;
}

/// The value of a local scalar that is assigned only once.
static Value onlyStoredValue(memref::LoadOp load) {
  if (!load.getIndices().empty() || !load.getMemRef().getDefiningOp<memref::AllocaOp>())
    return {};
  auto stores = llvm::filter_to_vector(load.getMemRef().getUsers(), llvm::IsaPred<memref::StoreOp>);
  return stores.size() == 1 ? cast<memref::StoreOp>(stores[0]).getValue() : Value();
}

Attribute Evaluator::fold(OpResult result) {
  Operation *op = result.getOwner();
  if (auto load = dyn_cast<memref::LoadOp>(op)) {
    Value stored = onlyStoredValue(load);
    return stored ? evaluate(stored) : Attribute();
  }
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    std::optional<int64_t> taken = integer(branch.getCondition());
    if (!taken)
      return {};
    scf::YieldOp yield = *taken ? branch.thenYield() : branch.elseYield();
    return evaluate(yield.getOperand(result.getResultNumber()));
  }

  // A fold that only simplifies the op in place gives no result, and is tried again.
  SmallVector<OpFoldResult> folded;
  for (int attempt = 0; attempt < 8 && folded.empty() && op->getNumRegions() == 0; ++attempt) {
    SmallVector<Attribute> operands =
        llvm::map_to_vector(op->getOperands(), [&](Value operand) { return evaluate(operand); });
    if (llvm::is_contained(operands, Attribute()) || failed(op->fold(operands, folded)))
      return {};
  }
  if (folded.empty())
    return {};
  OpFoldResult value = folded[result.getResultNumber()];
  return isa<Value>(value) ? evaluate(cast<Value>(value)) : cast<Attribute>(value);
}

Attribute Evaluator::evaluate(Value value) {
  if (auto [entry, isNew] = known.try_emplace(value); !isNew || !isa<OpResult>(value))
    return entry->second;
  Attribute result = fold(cast<OpResult>(value));
  return known[value] = result;
}

std::optional<int64_t> Evaluator::integer(Value value) {
  if (auto constant = dyn_cast_if_present<IntegerAttr>(evaluate(value)))
    return constant.getValue().getSExtValue();
  return std::nullopt;
}

double Evaluator::iterations(Operation *op, double whileTrips) {
  double trips = isa<scf::WhileOp>(op) ? whileTrips : 1;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    auto lower = integer(loop.getLowerBound()), upper = integer(loop.getUpperBound());
    int64_t step = std::max<int64_t>(1, integer(loop.getStep()).value_or(1));
    trips = loadedTrips;
    if (lower && upper) {
      trips = std::max(1.0, (static_cast<double>(*upper) - *lower) / step);
      // The middle iteration stands for all.
      Value counter = loop.getInductionVar();
      known[counter] = IntegerAttr::get(counter.getType(), *lower / 2 + *upper / 2);
    }
  }
  double inside = 0;
  for (Region &region : op->getRegions())
    for (Operation &child : region.getOps())
      inside += iterations(&child, whileTrips);
  return isa<scf::ForOp, scf::WhileOp>(op) ? trips * std::max(1.0, inside) : inside;
}
