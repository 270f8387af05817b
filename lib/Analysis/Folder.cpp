// Evaluates scalar code for given arguments with MLIR's own folders, without changing it.

#include "gpuopt/Analysis/Folder.h"

#include "gpuopt/Analysis/Choice.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/OwningOpRef.h"

using namespace mlir;
using namespace gpuopt;

Folder::Folder(func::FuncOp function, ArrayRef<Attribute> arguments) {
  for (auto [argument, value] : llvm::zip(function.getArguments(), arguments))
    known[argument] = value;
}

void Folder::set(Value value, int64_t number) {
  known[value] = IntegerAttr::get(value.getType(), number);
}

/// The value of a local scalar that is assigned only once.
static Value onlyStoredValue(memref::LoadOp load) {
  if (!load.getIndices().empty() || !load.getMemRef().getDefiningOp<memref::AllocaOp>())
    return {};
  auto stores = llvm::filter_to_vector(load.getMemRef().getUsers(), llvm::IsaPred<memref::StoreOp>);
  return stores.size() == 1 ? cast<memref::StoreOp>(stores[0]).getValue() : Value();
}

Attribute Folder::fold(OpResult result) {
  Operation *op = result.getOwner();
  if (auto load = dyn_cast<memref::LoadOp>(op)) {
    Value stored = onlyStoredValue(load);
    return stored ? evaluate(stored) : Attribute();
  }
  if (std::optional<Choice> choice = asChoice(result))
    if (std::optional<int64_t> holds = integer(choice->condition))
      return evaluate(choice->taken(*holds != 0));
  if (op->getNumRegions() > 0)
    return {};

  // A fold that only simplifies its op in place gives no result, and is tried again.
  OwningOpRef<Operation *> copy = op->clone();
  SmallVector<OpFoldResult> folded;
  for (int attempt = 0; attempt < 8 && folded.empty(); ++attempt) {
    SmallVector<Attribute> operands =
        llvm::map_to_vector(copy->getOperands(), [&](Value operand) { return evaluate(operand); });
    if (llvm::is_contained(operands, Attribute()) || failed(copy->fold(operands, folded)))
      return {};
  }
  if (folded.empty())
    return {};
  OpFoldResult value = folded[result.getResultNumber()];
  return isa<Value>(value) ? evaluate(cast<Value>(value)) : cast<Attribute>(value);
}

Attribute Folder::evaluate(Value value) {
  if (auto [entry, isNew] = known.try_emplace(value); !isNew || !isa<OpResult>(value))
    return entry->second;
  Attribute result = fold(cast<OpResult>(value));
  return known[value] = result;
}

std::optional<int64_t> Folder::integer(Value value) {
  if (auto constant = dyn_cast_if_present<IntegerAttr>(evaluate(value)))
    return constant.getValue().trySExtValue();
  return std::nullopt;
}
