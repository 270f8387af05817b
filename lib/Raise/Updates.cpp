#include "Updates.h"

#include "Cleanup.h"
#include "gpuopt/Analysis/Access.h"
#include "gpuopt/Analysis/Choice.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace gpuopt::raising {

template <typename AccessOp>
static bool isSameElement(LoadOp load, AccessOp other) {
  return load.getArray() == other.getArray() && load.getSubscripts() == other.getSubscripts() &&
         load.getIndirectDims() == other.getIndirectDims() &&
         llvm::equal(load.getIndirect(), other.getIndirect());
}

static bool mayOverwrite(Operation *op, Value array) {
  return op
      ->walk([&](StoreOp store) {
        bool hits = store.getArray() == array || mayAlias(store.getArray(), array);
        return hits ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Makes equal values one value, so that `x[i] > m ? x[i] : m` shows what it is.
static void mergeRepeats(Block &block, SmallVector<Operation *> available) {
  for (Operation &next : llvm::make_early_inc_range(block)) {
    auto forgetOverwritten = [&] {
      llvm::erase_if(available, [&](Operation *known) {
        return isa<LoadOp>(known) && mayOverwrite(&next, known->getOperand(0));
      });
    };
    if (!isa<scf::IfOp>(next) && (next.getNumRegions() != 0 || isa<StoreOp>(next)))
      forgetOverwritten();
    for (Region &region : next.getRegions())
      for (Block &inner : region)
        mergeRepeats(inner, available);
    if (isa<scf::IfOp>(next))
      forgetOverwritten();

    Operation *op = replaceBySelect(&next);
    auto load = dyn_cast<LoadOp>(op);
    if (op->getNumRegions() != 0 || op->getNumResults() == 0 || !(load || isMemoryEffectFree(op)))
      continue;
    op->removeAttr(attr::name);
    auto *same = llvm::find_if(available, [&](Operation *known) {
      return load ? isa<LoadOp>(known) && isSameElement(load, cast<LoadOp>(known))
                  : computesSame(op, known);
    });
    if (same == available.end()) {
      available.push_back(op);
    } else {
      op->replaceAllUsesWith(*same);
      op->erase();
    }
  }
}

/// The load of the element that `store` writes, in the block of `at` and still current there.
static LoadOp findOldValue(StoreOp store, Operation *at) {
  for (Operation *op = at->getPrevNode(); op && !mayOverwrite(op, store.getArray());
       op = op->getPrevNode())
    if (auto load = dyn_cast<LoadOp>(op); load && isSameElement(load, store))
      return load;
  return {};
}

/// What `condition ? ifTrue : ifFalse` computes, if it is their minimum or maximum.
static std::optional<Operator> asExtremum(Value condition, Value ifTrue, Value ifFalse) {
  Operation *comparison = condition.getDefiningOp();
  if (!isa_and_nonnull<arith::CmpIOp, arith::CmpFOp>(comparison))
    return std::nullopt;
  auto real = dyn_cast<arith::CmpFOp>(comparison);
  StringRef predicate = real ? stringifyEnum(real.getPredicate())
                             : stringifyEnum(cast<arith::CmpIOp>(comparison).getPredicate());
  bool isLess = predicate.ends_with("lt") || predicate.ends_with("le");
  if (!isLess && !predicate.ends_with("gt") && !predicate.ends_with("ge"))
    return std::nullopt;
  bool isUnsigned = !real && predicate.starts_with("u");

  Value left = comparison->getOperand(0);
  Value right = comparison->getOperand(1);
  // C widens narrow integers before it compares them.
  if (Operation *widened = left.getDefiningOp();
      left.getType() != ifTrue.getType() &&
      isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp>(widened) && right.getDefiningOp() &&
      right.getDefiningOp()->getName() == widened->getName()) {
    isUnsigned |= isa<arith::ExtUIOp>(widened);
    left = widened->getOperand(0);
    right = right.getDefiningOp()->getOperand(0);
  }
  bool keepsOrder = left == ifTrue && right == ifFalse;
  if (!keepsOrder && !(left == ifFalse && right == ifTrue))
    return std::nullopt;
  if (isLess == keepsOrder)
    return isUnsigned ? Operator::umin : Operator::min;
  return isUnsigned ? Operator::umax : Operator::max;
}

/// Turns `if (x > m) m = x` into `m = x > m ? x : m`.
static void storeExtremumAlways(StoreOp store) {
  auto branch = dyn_cast<scf::IfOp>(store->getParentOp());
  if (!branch || branch.getNumResults() != 0 || branch.elseBlock() ||
      !llvm::hasNItems(*branch.thenBlock(), 2))
    return;
  LoadOp old = findOldValue(store, branch);
  if (!old || !asExtremum(branch.getCondition(), store.getValue(), old))
    return;
  store->moveBefore(branch);
  OpBuilder builder(store);
  store.getValueMutable().assign(arith::SelectOp::create(
      builder, store.getLoc(), branch.getCondition(), store.getValue(), old));
  store.setConditional(old.getConditional());
}

static std::optional<Operator> operatorOf(Operation *op) {
  return llvm::TypeSwitch<Operation *, std::optional<Operator>>(op)
      .Case<arith::AddIOp, arith::AddFOp, complex::AddOp, arith::SubIOp, arith::SubFOp,
            complex::SubOp, math::FmaOp>([](auto) { return Operator::add; })
      .Case<arith::MulIOp, arith::MulFOp, complex::MulOp>([](auto) { return Operator::mul; })
      .Case<arith::MinSIOp, arith::MinNumFOp>([](auto) { return Operator::min; })
      .Case<arith::MaxSIOp, arith::MaxNumFOp>([](auto) { return Operator::max; })
      .Case([](arith::MinUIOp) { return Operator::umin; })
      .Case([](arith::MaxUIOp) { return Operator::umax; })
      .Case([](arith::AndIOp) { return Operator::bit_and; })
      .Case([](arith::OrIOp) { return Operator::bit_or; })
      .Case([](arith::XOrIOp) { return Operator::bit_xor; })
      .Default([](Operation *) { return std::nullopt; });
}

namespace {
/// The way from a load to the value that is stored back.
class Chain {
public:
  Chain(LoadOp old, StoreOp store);
  /// The one operator that the old value goes through, if it goes nowhere else.
  std::optional<Operator> match();

private:
  bool follow(Value value);
  bool followChoice(Operation *op, const Choice &choice);
  bool applies(Operator next) { return (kind = kind.value_or(next)) == next; }

  LoadOp old;
  StoreOp store;
  DenseSet<Value> derived;
  llvm::SetVector<Operation *> users;
  DenseSet<Operation *> links;
  std::optional<Operator> kind;
  bool castsIntegers = false;
};
} // namespace

Chain::Chain(LoadOp old, StoreOp store) : old(old), store(store) {
  SmallVector<Value> pending{old};
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    if (!derived.insert(value).second)
      continue;
    for (Operation *user : value.getUsers()) {
      Operation *op = isa<scf::YieldOp>(user) ? user->getParentOp() : user;
      users.insert(op);
      llvm::append_range(pending, op->getResults());
    }
  }
}

bool Chain::followChoice(Operation *op, const Choice &choice) {
  auto [condition, ifTrue, ifFalse] = choice;
  if (!derived.contains(condition))
    return follow(ifTrue) && follow(ifFalse);
  std::optional<Operator> extremum = asExtremum(condition, ifTrue, ifFalse);
  if (!extremum || !isa<arith::SelectOp>(op) ||
      derived.contains(ifTrue) == derived.contains(ifFalse))
    return false;
  Value running = derived.contains(ifTrue) ? ifTrue : ifFalse;
  links.insert(condition.getDefiningOp());
  for (Value compared : condition.getDefiningOp()->getOperands())
    if (compared != running && derived.contains(compared))
      links.insert(compared.getDefiningOp());
  return applies(*extremum) && follow(running);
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
  return applies(*next) && follow(*llvm::find_if(op->getOperands(), isDerived));
}

std::optional<Operator> Chain::match() {
  if (!follow(store.getValue()) || !kind ||
      !llvm::all_of(users, [&](Operation *user) { return user == store || links.contains(user); }))
    return std::nullopt;
  // Narrowing commutes with sums, products and bitwise operators, but not with comparisons.
  if (castsIntegers &&
      llvm::is_contained({Operator::min, Operator::max, Operator::umin, Operator::umax}, *kind))
    return std::nullopt;
  // Partial results in another order may overflow where those of the C did not.
  for (Operation *link : users)
    dropOverflowFlags(link);
  return kind;
}

void markUpdates(StatementOp statement) {
  mergeRepeats(*statement.getBody(), {});
  removeDeadCode(statement);
  SmallVector<StoreOp> stores;
  statement.walk([&](StoreOp store) { stores.push_back(store); });
  for (StoreOp store : stores)
    storeExtremumAlways(store);
  removeDeadCode(statement);
  statement.walk([](StoreOp store) {
    LoadOp old = findOldValue(store, store);
    if (std::optional<Operator> kind = old ? Chain(old, store).match() : std::nullopt) {
      old.setUpdate(kind);
      store.setUpdate(kind);
    }
  });
}

} // namespace gpuopt::raising
