// Recognises reductions: a load and a store of one element that together apply an associative
// operator, also where a minimum or a maximum is written as a branch.

#include "Updates.h"

#include "Cleanup.h"
#include "UpdateForms.h"
#include "gpuopt/Analysis/Access.h"
#include "gpuopt/Analysis/Arrays.h"
#include "gpuopt/Analysis/Choice.h"
#include "gpuopt/Analysis/UpdateChain.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace gpuopt::raising {

/// The load of the element that `store` writes, in the block of `at` and still current there.
static LoadOp findOldValue(StoreOp store, Operation *at) {
  for (Operation *op = at->getPrevNode(); op && !mayWrite(op, store.getArray());
       op = op->getPrevNode())
    if (auto load = dyn_cast<LoadOp>(op); load && isSameElement(load, store))
      return load;
  return {};
}

/// The branch that does nothing but the `count` ops of which `op` is one.
static scf::IfOp guardOf(Operation *op, unsigned count) {
  auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
  bool isBare = branch && branch.getNumResults() == 0 && !branch.elseBlock() &&
                llvm::hasNItems(branch.thenBlock()->without_terminator(), count);
  return isBare ? branch : nullptr;
}

/// Turns `if (x > m) m = x` into `m = x > m ? x : m`, and the guards between it and the load of `m`
/// into further choices.
static void storeExtremumAlways(StoreOp store) {
  auto rounded = store.getValue().getDefiningOp<arith::TruncFOp>();
  bool roundsInside = rounded && rounded->getBlock() == store->getBlock();
  SmallVector<scf::IfOp> guards;
  LoadOp old;
  for (scf::IfOp guard = guardOf(store, roundsInside ? 2 : 1); guard && !old;
       guard = guardOf(guard, 1)) {
    guards.push_back(guard);
    old = findOldValue(store, guard);
  }
  if (!old || !asExtremum({guards.front().getCondition(), store.getValue(), old}, old))
    return;
  if (roundsInside)
    rounded->moveBefore(guards.back());
  store->moveBefore(guards.back());
  OpBuilder builder(store);
  for (scf::IfOp guard : guards)
    store.getValueMutable().assign(arith::SelectOp::create(
        builder, store.getLoc(), guard.getCondition(), store.getValue(), old));
  store.setConditional(old.getConditional());
}

namespace {
/// A term of a sum of reals, without its sign.
struct Term {
  Term(Operation *step, Value value);
  bool isInvariant() const {
    return magnitude || !Value(value).getParentRegion()->getParentOfType<StatementOp>();
  }

  Operation *step;
  Value value;
  std::optional<double> magnitude;
  bool isNegated;
};

/// The way from a load to the value that is stored back.
class Chain {
public:
  Chain(LoadOp old, StoreOp store) : old(old), store(store), derived(derivedFrom(old)) {}
  /// The one update that the old value goes through, if it goes nowhere else.
  UpdateAttr match();
  /// Whether `other`, which may be this chain, takes back a term that this one adds. That rounds
  /// the value on purpose, as `(x + C) - C` does, so its order matters.
  bool isUndoneBy(const Chain &other) const;
  bool sharesElement(const Chain &other) const { return isSameElement(old, other.old); }
  void mark(UpdateAttr update, bool mayBeReordered);

private:
  bool follow(Value value);
  bool followChoice(Operation *op, const Choice &choice);
  bool applies(UpdateAttr next) { return (kind = kind ? kind : next) == next; }

  LoadOp old;
  StoreOp store;
  llvm::SetVector<Value> derived;
  DenseSet<Operation *> links;
  SmallVector<Term> terms;
  UpdateAttr kind;
  bool castsIntegers = false;
};
} // namespace

Term::Term(Operation *step, Value term)
    : step(step), value(term), isNegated(isa<arith::SubFOp, complex::SubOp>(step)) {
  if (Value whole = complexConvertedFrom(value))
    value = whole;
  if (auto pair = value.getDefiningOp<complex::CreateOp>();
      pair && matchPattern(pair.getImaginary(), m_AnyZeroFloat()))
    value = pair.getReal();
  while (isa_and_nonnull<arith::NegFOp, arith::ExtFOp>(value.getDefiningOp())) {
    isNegated ^= isa<arith::NegFOp>(value.getDefiningOp());
    value = value.getDefiningOp()->getOperand(0);
  }
  if (FloatAttr constant; matchPattern(value, m_Constant(&constant))) {
    isNegated ^= constant.getValue().isNegative();
    magnitude = std::abs(constant.getValueAsDouble());
  }
}

bool Chain::followChoice(Operation *op, const Choice &choice) {
  auto [condition, ifTrue, ifFalse] = choice;
  if (!derived.contains(condition))
    return follow(ifTrue) && follow(ifFalse);
  if (!isa<arith::SelectOp>(op) || derived.contains(ifTrue) == derived.contains(ifFalse))
    return false;
  Value running = derived.contains(ifTrue) ? ifTrue : ifFalse;
  UpdateAttr extremum = asExtremum(choice, running);
  if (!extremum)
    return false;
  links.insert(condition.getDefiningOp());
  for (Value compared : condition.getDefiningOp()->getOperands())
    if (compared != running && derived.contains(compared))
      links.insert(compared.getDefiningOp());
  return applies(extremum) && follow(running);
}

bool Chain::follow(Value value) {
  if (value == old.getResult())
    return true;
  if (!derived.contains(value))
    return false;
  Operation *op = value.getDefiningOp();
  if (!links.insert(op).second)
    return true;
  if (std::optional<Choice> choice = asChoice(value))
    return op->getNumResults() == 1 && followChoice(op, *choice);
  if (Value whole = complexConvertedFrom(value)) {
    for (Value part : op->getOperands())
      links.insert_range(
          std::array{part.getDefiningOp(), part.getDefiningOp()->getOperand(0).getDefiningOp()});
    return follow(whole) &&
           (value.getType() == old.getType() || op->getOperand(0).getDefiningOp<arith::ExtFOp>());
  }
  if (isa<arith::ExtFOp, arith::TruncFOp, arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>(op)) {
    castsIntegers |= value.getType().isInteger();
    return follow(op->getOperand(0)) &&
           value.getType().getIntOrFloatBitWidth() >= old.getType().getIntOrFloatBitWidth();
  }

  std::optional<Operator> next = operatorOf(op);
  auto isDerived = [&](Value operand) { return derived.contains(operand); };
  if (!next || llvm::count_if(op->getOperands(), isDerived) != 1)
    return false;
  if (isa<arith::SubIOp, arith::SubFOp, complex::SubOp>(op) && !isDerived(op->getOperand(0)))
    return false;
  if (isa<math::FmaOp>(op) && !isDerived(op->getOperand(2)))
    return false;
  if (isa<arith::AddFOp, arith::SubFOp, complex::AddOp, complex::SubOp>(op))
    terms.emplace_back(op, *llvm::find_if_not(op->getOperands(), isDerived));
  return applies(UpdateAttr::get(op->getContext(), *next)) &&
         follow(*llvm::find_if(op->getOperands(), isDerived));
}

UpdateAttr Chain::match() {
  if (!follow(store.getValue()) || !kind)
    return {};
  for (Value value : derived)
    for (Operation *user : value.getUsers())
      if (!links.contains(isa<scf::YieldOp>(user) ? user->getParentOp() : user) &&
          (user != store || llvm::is_contained(store.getIndirect(), value)))
        return {};
  // Narrowing commutes with sums, products and bitwise operators, but not with comparisons.
  if (castsIntegers &&
      llvm::is_contained({Operator::min, Operator::max, Operator::umin, Operator::umax},
                         kind.getKind()))
    return {};
  return kind;
}

bool Chain::isUndoneBy(const Chain &other) const {
  if (!isSameElement(old, other.old))
    return false;
  for (const Term &first : terms)
    for (const Term &second : other.terms)
      if (first.isNegated != second.isNegated &&
          first.step->getBlock() == second.step->getBlock() &&
          (first.value == second.value || (first.isInvariant() && second.isInvariant())) &&
          (this != &other ||
           derivedFrom(first.step->getResult(0)).contains(second.step->getResult(0))))
        return true;
  return false;
}

void Chain::mark(UpdateAttr update, bool mayBeReordered) {
  logDecision(store.getLoc(), "this is an update by {0}", stringifyOperator(update.getKind()));
  old.setUpdateAttr(update);
  store.setUpdateAttr(update);
  // Partial results in another order may overflow where those of the C did not.
  if (mayBeReordered)
    llvm::for_each(links, dropOverflowFlags);
}

void markUpdates(StatementOp statement) {
  normalizeUpdates(statement);
  SmallVector<StoreOp> stores;
  statement.walk([&](StoreOp store) { stores.push_back(store); });
  for (StoreOp store : stores)
    storeExtremumAlways(store);
  removeDeadCode(statement);

  std::vector<std::pair<Chain, UpdateAttr>> updates;
  statement.walk([&](StoreOp store) {
    // Only an atomic could reorder this one, and none takes a misaligned address.
    if (Operation *array = store.getArray().getDefiningOp();
        array && array->hasAttr(attr::align) && !store.getIndirect().empty())
      return;
    if (LoadOp old = findOldValue(store, store)) {
      Chain chain(old, store);
      if (UpdateAttr update = chain.match())
        updates.emplace_back(std::move(chain), update);
    }
  });
  for (auto &[chain, update] : updates)
    if (llvm::none_of(llvm::make_first_range(updates),
                      [&](const Chain &other) { return chain.isUndoneBy(other); }))
      chain.mark(update, llvm::none_of(updates, [&](const auto &other) {
                   return other.second != update && chain.sharesElement(other.first);
                 }));
}

} // namespace gpuopt::raising
