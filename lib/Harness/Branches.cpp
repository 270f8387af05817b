#include "Branches.h"

#include "gpuopt/Analysis/Folder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace gpuopt;

static void collectOutcomes(Region &region, Folder &folder, llvm::SetVector<Outcome> &outcomes) {
  auto decide = [&](Value condition) {
    std::optional<int64_t> holds = folder.integer(condition);
    if (holds && !matchPattern(condition, m_Constant()))
      outcomes.insert({condition, *holds != 0});
    return holds;
  };
  for (Operation &op : region.getOps()) {
    MutableArrayRef<Region> entered = op.getRegions();
    if (op.getNumRegions() == 0 && op.getNumResults() == 1 &&
        op.getResult(0).getType().isInteger(1)) {
      decide(op.getResult(0));
    } else if (auto select = dyn_cast<arith::SelectOp>(op)) {
      decide(select.getCondition());
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      if (std::optional<int64_t> holds = decide(branch.getCondition()))
        entered = entered.slice(*holds ? 0 : 1, 1);
    } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
      auto lower = folder.integer(loop.getLowerBound());
      auto upper = folder.integer(loop.getUpperBound());
      bool isEmpty = lower && upper && *lower >= *upper;
      outcomes.insert({loop.getInductionVar(), !isEmpty});
      if (isEmpty)
        continue;
    }
    for (Region &inner : entered)
      collectOutcomes(inner, folder, outcomes);
  }
}

llvm::SetVector<Outcome> gpuopt::findOutcomes(func::FuncOp function, const Scalars &scalars) {
  Folder folder(function, scalars);
  llvm::SetVector<Outcome> outcomes;
  collectOutcomes(function.getBody(), folder, outcomes);
  return outcomes;
}

size_t gpuopt::countLoops(func::FuncOp function, const Scalars &scalars) {
  return llvm::count_if(findOutcomes(function, scalars),
                        [](Outcome outcome) { return isLoop(outcome) && outcome.getInt(); });
}

static bool collectModes(Value value, llvm::SetVector<int64_t> &modes) {
  return llvm::all_of(value.getUsers(), [&](Operation *user) {
    if (isa<arith::ExtSIOp, arith::ExtUIOp>(user))
      return collectModes(user->getResult(0), modes);
    auto test = dyn_cast<arith::CmpIOp>(user);
    if (!test || test.getPredicate() > arith::CmpIPredicate::ne)
      return false;
    std::optional<int64_t> mode =
        getConstantIntValue(test.getLhs() == value ? test.getRhs() : test.getLhs());
    if (mode)
      modes.insert(*mode);
    return mode.has_value();
  });
}

SmallVector<int64_t> gpuopt::findModes(Value value) {
  llvm::SetVector<int64_t> modes;
  return collectModes(value, modes) ? llvm::to_vector(modes) : SmallVector<int64_t>();
}

/// `value` and all that it is computed from. A loop's counter comes from its bounds.
static llvm::SetVector<Value> sourcesOf(Value value) {
  llvm::SetVector<Value> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = sources[next].getDefiningOp();
    if (scf::ForOp loop = scf::getForInductionVarOwner(sources[next]))
      sources.insert_range(ArrayRef<Value>{loop.getLowerBound(), loop.getUpperBound()});
    if (!op)
      continue;
    if (auto load = dyn_cast<memref::LoadOp>(op)) {
      for (Operation *user : load.getMemRef().getUsers())
        if (auto store = dyn_cast<memref::StoreOp>(user); store && store.getIndices().empty())
          sources.insert(store.getValue());
      continue;
    }
    sources.insert_range(op->getOperands());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        sources.insert_range(block.getTerminator()->getOperands());
  }
  return sources;
}

/// The number that a constant or a scalar argument holds.
static std::optional<double> numberOf(Value value, func::FuncOp function, const Scalars &scalars) {
  Attribute number;
  if (auto argument = dyn_cast<BlockArgument>(value);
      argument && argument.getOwner() == &function.front())
    number = scalars[argument.getArgNumber()];
  else
    matchPattern(value, m_Constant(&number));
  if (auto integer = dyn_cast_if_present<IntegerAttr>(number))
    return integer.getValue().signedRoundToDouble();
  auto real = dyn_cast_if_present<FloatAttr>(number);
  if (real && real.getValue().isFinite())
    return real.getValueAsDouble();
  return std::nullopt;
}

static void proposeIntegers(int64_t old, ArrayRef<double> numbers, SmallVector<int64_t> &values) {
  constexpr double limit = 0x1p40;
  SmallVector<int64_t> near;
  for (double number : numbers)
    if (std::abs(number) < limit)
      near.push_back(static_cast<int64_t>(number));
  if (std::abs(static_cast<double>(old)) < limit) {
    for (int64_t other : near)
      if (other > 1)
        for (int64_t unit : {other, other + 1})
          llvm::append_values(values, llvm::divideCeilSigned(old, unit) * unit, old | other,
                              old & ~other);
    llvm::append_values(values, old + 1, old + 2, old + 3, -old);
  }
  for (int64_t other : near)
    llvm::append_values(values, other, other + 1, other - 1, 2 * other + 5, other / 3);
  llvm::erase(values, 0);
  llvm::append_values(values, 3, 2, 1, 0, -1);
}

llvm::SetVector<Change> gpuopt::proposeChanges(const Subject &subject, const Scalars &scalars,
                                               Value decision) {
  func::FuncOp function = *subject.imported;
  llvm::SetVector<Value> sources = sourcesOf(decision);
  SmallVector<double> numbers;
  for (Value source : sources)
    if (std::optional<double> number = numberOf(source, function, scalars))
      numbers.push_back(*number);

  llvm::SetVector<Change> changes;
  for (auto [index, argument] : llvm::enumerate(subject.arguments)) {
    if (!sources.contains(function.getArgument(index)))
      continue;
    if (isa<FloatType>(argument.type)) {
      for (double number : numbers)
        for (double value : {number, 2 * number + 1, number / 2, -number, number - 1, 0.0})
          changes.insert({index, FloatAttr::get(argument.type, value)});
    } else if (auto old = dyn_cast_if_present<IntegerAttr>(scalars[index])) {
      SmallVector<int64_t> values;
      if (argument.isNullTest() || argument.kind == 'b')
        values = {0, 1};
      else
        proposeIntegers(old.getValue().getSExtValue(), numbers, values);
      unsigned bits = old.getValue().getBitWidth();
      for (int64_t value : values)
        if (argument.kind == 'u' ? value >= 0 && llvm::isUIntN(bits, value)
                                 : llvm::isIntN(bits, value))
          changes.insert({index, IntegerAttr::get(argument.type, APInt(bits, value, value < 0))});
    }
  }
  return changes;
}

std::vector<double> gpuopt::findLandmarks(func::FuncOp function, const Scalars &scalars) {
  auto withoutCasts = [](Value value) {
    while (auto cast = value.getDefiningOp<CastOpInterface>())
      value = cast->getOperand(0);
    return value;
  };
  std::vector<double> landmarks;
  function.walk([&](Operation *op) {
    if (!isa<arith::CmpIOp, arith::CmpFOp>(op))
      return;
    for (unsigned side : {0, 1}) {
      std::optional<double> number =
          numberOf(withoutCasts(op->getOperand(side)), function, scalars);
      if (number && !isa<BlockArgument>(withoutCasts(op->getOperand(1 - side))) &&
          !llvm::is_contained(landmarks, *number))
        landmarks.push_back(*number);
    }
  });
  return landmarks;
}
