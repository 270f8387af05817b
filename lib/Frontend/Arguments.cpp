#include "Arguments.h"

#include "gpuopt/Dialect/ProgramOps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace gpuopt::frontend {

static Type bytesType(Builder &b) { return MemRefType::get({ShapedType::kDynamic}, b.getI8Type()); }

Prologue::Prologue(Emitter &b, func::FuncOp function) : b(b), func(function) {
  b.setInsertionPointToStart(func.addEntryBlock());
  marker = SourceOp::create(b, "");
}

Value Prologue::argument(StringRef source, Type type, int64_t elementBytes, bool isResult) {
  Attribute origin =
      ArgumentAttr::get(b.getContext(), b.getStringAttr(source), elementBytes, isResult);
  if (const auto *found = llvm::find(origins, origin); found != origins.end())
    return func.front().getArgument(found - origins.begin());
  unsigned position = origins.size() - (hasResult ? 1 : 0);
  hasResult |= isResult;
  origins.insert(origins.begin() + position, origin);
  return func.front().insertArgument(position, type, b.getLoc());
}

Value Prologue::scalarArgument(StringRef source, Type type) {
  return argument(source, type, 0, /*isResult=*/false);
}

Value Prologue::pointerArgument(StringRef source, int64_t elementBytes) {
  return argument(source, bytesType(b), elementBytes, /*isResult=*/false);
}

Value Prologue::resultArgument(int64_t elementBytes) {
  return argument("result", bytesType(b), elementBytes, /*isResult=*/true);
}

StringRef Prologue::sourceOf(Value argument) const {
  return cast<ArgumentAttr>(origins[cast<BlockArgument>(argument).getArgNumber()]).getValue();
}

Value Prologue::contentsOf(Value value) const {
  auto load = value.getDefiningOp<memref::LoadOp>();
  Value stored = load ? contents.lookup(load.getMemRef()) : nullptr;
  return stored ? contentsOf(stored) : value;
}

Value Prologue::hoist(Value value, bool mayTrap) {
  value = contentsOf(value);
  Block *entry = marker->getBlock();
  Operation *op = value.getDefiningOp();
  if (!op)
    return value.getParentBlock() == entry ? value : nullptr;
  if (isa<memref::LoadOp>(op))
    return nullptr;
  bool isHoisted = op->getBlock() == entry && op->isBeforeInBlock(marker);
  if (!isHoisted && (op->getNumRegions() || !(mayTrap ? isMemoryEffectFree(op) : isPure(op))))
    return nullptr;
  IRMapping operands;
  for (Value operand : op->getOperands()) {
    Value hoisted = hoist(operand, mayTrap);
    if (!hoisted)
      return nullptr;
    operands.map(operand, hoisted);
  }
  Operation *copy = OpBuilder(marker).clone(*op, operands);
  for (Operation &earlier : llvm::make_range(entry->begin(), copy->getIterator())) {
    if (OperationEquivalence::isEquivalentTo(&earlier, copy, OperationEquivalence::exactValueMatch,
                                             nullptr, OperationEquivalence::IgnoreLocations)) {
      copy->erase();
      return earlier.getResult(0);
    }
  }
  return copy->getResult(0);
}

void Prologue::finish() {
  marker->erase();
  b.setInsertionPointToEnd(&func.front());
  func::ReturnOp::create(b);
  func.setType(b.getFunctionType(func.front().getArgumentTypes(), {}));
  for (auto [position, origin] : llvm::enumerate(origins))
    func.setArgAttr(position, attr::argument, origin);
  // Addresses and sizes are computed before it is known whether anything needs them.
  func.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumResults() && !op->getNumRegions() && op->use_empty() && isMemoryEffectFree(op))
      op->erase();
  });
}

} // namespace gpuopt::frontend
