// Adds arguments to the imported function as lowering meets them, and moves what depends on them
// alone into its prologue.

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

AffineExpr Prologue::symbolFor(Value argument) {
  if (!llvm::is_contained(symbols, argument))
    symbols.push_back(argument);
  return b.getAffineSymbolExpr(llvm::find(symbols, argument) - symbols.begin());
}

Value Prologue::findEntry(const Entry &entry, Type type) const {
  for (const auto &[argument, other] : entries)
    if (argument.getType() == type && other == entry)
      return argument;
  return nullptr;
}

Value Prologue::onEntry(StringRef name, Type type, int64_t elementBytes, const Entry &entry) {
  if (Value known = findEntry(entry, type))
    return known;
  std::string unique = name.str();
  while (llvm::any_of(func.front().getArguments(),
                      [&](Value other) { return sourceOf(other) == unique; }))
    unique += '\'';
  Value added = argument(unique, type, elementBytes, /*isResult=*/false);
  entries.insert({added, entry});
  return added;
}

Value Prologue::scalarOnEntry(StringRef name, Type type, const Entry &entry) {
  return onEntry(name, type, 0, entry);
}

Value Prologue::pointerOnEntry(StringRef name, int64_t elementBytes, const Entry &entry) {
  return onEntry(name, bytesType(b), elementBytes, entry);
}

SetVector<Value> Prologue::operandsOf(const Entry &entry) const {
  SetVector<Value> operands;
  if (entry.base)
    operands.insert(entry.base);
  entry.formula.walk([&](AffineExpr part) {
    if (auto symbol = dyn_cast<AffineSymbolExpr>(part))
      operands.insert(symbols[symbol.getPosition()]);
  });
  return operands;
}

OnEntryAttr Prologue::describe(const Entry &entry) const {
  SetVector<Value> operands = operandsOf(entry);
  SmallVector<AffineExpr> renumbered = llvm::map_to_vector(symbols, [&](Value symbol) {
    return b.getAffineSymbolExpr(llvm::find(operands, symbol) - operands.begin());
  });
  SmallVector<int64_t> numbers = llvm::map_to_vector(operands, [](Value operand) -> int64_t {
    return cast<BlockArgument>(operand).getArgNumber();
  });
  auto map = AffineMap::get(entry.rank, operands.size(), entry.formula.replaceSymbols(renumbered));
  return OnEntryAttr::get(b.getContext(), entry.kind, numbers, AffineMapAttr::get(map));
}

void Prologue::dropUnusedEntries() {
  DenseSet<Value> needed;
  auto all = entries.takeVector();
  for (const auto &[argument, entry] : llvm::reverse(all)) {
    if (!argument.use_empty() || needed.contains(argument)) {
      needed.insert_range(operandsOf(entry));
      entries.insert({argument, entry});
      continue;
    }
    unsigned position = cast<BlockArgument>(argument).getArgNumber();
    origins.erase(origins.begin() + position);
    func.front().eraseArgument(position);
  }
}

/// Calls `n[0]` `*n` where that is all there is to `n`.
void Prologue::nameLoneElements() {
  for (const auto &[argument, entry] : entries) {
    auto hasSameBase = [&](const auto &other) { return other.second.base == entry.base; };
    if (isa<MemRefType>(argument.getType()) || entry.kind != Evaluation::loaded ||
        !entry.base.use_empty() || sourceOf(argument) != (sourceOf(entry.base) + "[0]").str() ||
        llvm::count_if(entries, hasSameBase) > 1)
      continue;
    origins[cast<BlockArgument>(argument).getArgNumber()] = ArgumentAttr::get(
        b.getContext(), b.getStringAttr("*" + sourceOf(entry.base)), 0, /*is_result=*/false);
  }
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
  // Addresses and sizes are computed before it is known whether anything needs them.
  func.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumResults() && !op->getNumRegions() && op->use_empty() && isMemoryEffectFree(op))
      op->erase();
  });
  dropUnusedEntries();
  nameLoneElements();
  func.setType(b.getFunctionType(func.front().getArgumentTypes(), {}));
  for (auto [position, origin] : llvm::enumerate(origins))
    func.setArgAttr(position, attr::argument, origin);
  for (const auto &[argument, entry] : entries)
    func.setArgAttr(cast<BlockArgument>(argument).getArgNumber(), attr::onEntry, describe(entry));
}

} // namespace gpuopt::frontend
