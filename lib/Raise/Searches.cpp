// Recognises searches: `if (term < record) { stores }`, where the stores make `record` equal to
// `term`. The record may be a variable, as in `x[i] < best`, or follow from some, as in
// `x[i] < x[place]`. The stores that the C runs last overwrite all others, so only they matter.

#include "Searches.h"

#include "Cleanup.h"
#include "UpdateForms.h"
#include "gpuopt/Analysis/Access.h"
#include "gpuopt/Analysis/Arrays.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt::raising {

/// Whether `op` is `<`, `<=`, `>` or `>=`, and false for a NaN.
static bool isOrdering(Operation *op) {
  using enum arith::CmpFPredicate;
  if (auto real = dyn_cast<arith::CmpFOp>(op))
    return llvm::is_contained({OLT, OLE, OGT, OGE}, real.getPredicate());
  auto integer = dyn_cast<arith::CmpIOp>(op);
  return integer && integer.getPredicate() != arith::CmpIPredicate::eq &&
         integer.getPredicate() != arith::CmpIPredicate::ne;
}

static bool isPlainBranch(Operation *op) {
  auto branch = dyn_cast<scf::IfOp>(op);
  return branch && branch.getNumResults() == 0 &&
         (!branch.elseBlock() || llvm::hasSingleElement(*branch.elseBlock()));
}

/// The store in `element = c ? value : element`, if `op` is that choice.
static StoreOp storeOfChoice(Operation *op) {
  auto choice = dyn_cast<arith::SelectOp>(op);
  auto old = choice ? choice.getFalseValue().getDefiningOp<LoadOp>() : nullptr;
  auto store = old && op->hasOneUse() ? dyn_cast<StoreOp>(*op->user_begin()) : nullptr;
  return store && isSameElement(old, store) ? store : nullptr;
}

/// Joins the branches and choices that one comparison decides into one branch, if nothing but
/// their own stores has an effect in between.
static void joinChoices(Operation *comparison) {
  Block *block = comparison->getBlock();
  SmallVector<Operation *> parts;
  for (OpOperand &use : comparison->getUses()) {
    Operation *part =
        isPlainBranch(use.getOwner()) ? use.getOwner() : storeOfChoice(use.getOwner());
    if (!part || part->getBlock() != block || use.getOperandNumber() != 0)
      return;
    parts.push_back(part);
  }
  llvm::sort(parts, std::mem_fn(&Operation::isBeforeInBlock));
  if (parts.size() < 2 || llvm::none_of(parts, llvm::IsaPred<StoreOp>))
    return;
  SmallVector<Value> stored;
  for (Operation &op : llvm::make_range(block->begin(), std::next(parts.back()->getIterator()))) {
    bool isPart = llvm::is_contained(parts, &op);
    for (const Access &access : accessesIn(&op)) {
      auto meets = [&](Value array) { return mayOverlap(array, access.array); };
      if (llvm::any_of(stored, meets) || (access.writes && !isPart))
        return;
      if (access.writes)
        stored.push_back(access.array);
    }
  }

  OpBuilder builder(parts.back());
  auto joint = scf::IfOp::create(builder, comparison->getLoc(), comparison->getResult(0));
  for (Operation *part : parts) {
    if (auto store = dyn_cast<StoreOp>(part)) {
      auto choice = store.getValue().getDefiningOp<arith::SelectOp>();
      store.getValueMutable().assign(choice.getTrueValue());
      store.setConditional(true);
      store->moveBefore(joint.thenYield());
      continue;
    }
    for (Operation &op :
         llvm::make_early_inc_range(cast<scf::IfOp>(part).thenBlock()->without_terminator()))
      op.moveBefore(joint.thenYield());
    part->erase();
  }
}

namespace {
/// One branch, with one side of its comparison taken for the record.
class Candidate {
public:
  Candidate(scf::IfOp branch, unsigned side)
      : branch(branch), comparison(branch.getCondition().getDefiningOp()),
        record(comparison->getOperand(side)), term(comparison->getOperand(1 - side)),
        stores(branch.thenBlock()->getOps<StoreOp>()),
        statement(branch->getParentOfType<StatementOp>()) {}

  bool match();
  void mark(int64_t number, bool seeksLeast);

private:
  StoreOp storeOver(LoadOp load) const;
  isl::map sharing(const Access &access) const;
  bool isFixed(const isl::pw_aff &function) const;
  bool becomes(Value before, Value after);
  bool becomesRead(LoadOp before, LoadOp after);
  bool onlyStores() const;

  scf::IfOp branch;
  Operation *comparison;
  Value record;
  Value term;
  SmallVector<StoreOp> stores;
  StatementOp statement;
  /// The pairs of iterations that take part in one search.
  isl::map together;
  /// The loads of what the branch stores, and the ops from them to the record.
  llvm::SetVector<Operation *> reads, links;
};
} // namespace

StoreOp Candidate::storeOver(LoadOp load) const {
  auto found = llvm::find_if(llvm::reverse(stores),
                             [&](StoreOp store) { return isSameElement(load, store); });
  return found == stores.rend() ? nullptr : *found;
}

isl::map Candidate::sharing(const Access &access) const {
  isl::map elements = access.elements();
  return elements.apply_range(elements.reverse());
}

bool Candidate::isFixed(const isl::pw_aff &function) const {
  isl::map values = function.as_map();
  return together.is_subset(values.apply_range(values.reverse()));
}

/// A subscript that a stored counter gives, as a function of the iterators.
static std::optional<isl::pw_aff> asIterator(Value value, const isl::space &space) {
  while (isa_and_nonnull<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp, arith::ExtUIOp>(
      value.getDefiningOp())) {
    Type type = value.getType();
    if (!type.isIndex() && type.getIntOrFloatBitWidth() < 32)
      return std::nullopt;
    value = value.getDefiningOp()->getOperand(0);
  }
  auto iterator = dyn_cast<BlockArgument>(value);
  if (!iterator || !isa<StatementOp>(iterator.getOwner()->getParentOp()))
    return std::nullopt;
  return poly::dimension(space, iterator.getArgNumber());
}

bool Candidate::becomesRead(LoadOp before, LoadOp after) {
  if (before.getArray() != after.getArray() || !after.getIndirect().empty())
    return false;
  SmallVector<isl::pw_aff> old = poly::results(Access(before).subscripts());
  SmallVector<isl::pw_aff> next = poly::results(Access(after).subscripts());
  for (auto [dim, subscript] : llvm::enumerate(old))
    if (!llvm::is_contained(before.getIndirectDims(), dim) && !isFixed(subscript))
      return false;
  for (auto [dim, subscript] : llvm::zip_equal(before.getIndirectDims(), before.getIndirect())) {
    Value place = subscript;
    for (;
         isa_and_nonnull<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp, arith::ExtUIOp>(
             place.getDefiningOp());
         place = place.getDefiningOp()->getOperand(0))
      links.insert(place.getDefiningOp());
    auto read = place.getDefiningOp<LoadOp>();
    StoreOp store = read ? storeOver(read) : nullptr;
    auto iterator = store ? asIterator(store.getValue(), together.space().domain()) : std::nullopt;
    if (!iterator)
      return false;
    reads.insert(read);
    old[dim] = *iterator;
  }
  return llvm::all_of(llvm::seq(old.size()),
                      [&](size_t dim) { return old[dim].ne_set(next[dim]).is_empty(); });
}

/// Whether the stores turn `before` into `after`, and nothing else changes it during a search.
bool Candidate::becomes(Value before, Value after) {
  if (!statement->isAncestor(before.getParentBlock()->getParentOp()))
    return before == after;
  if (auto iterator = asIterator(before, together.space().domain()))
    return before == after && isFixed(*iterator);
  Operation *op = before.getDefiningOp(), *other = after.getDefiningOp();
  auto load = dyn_cast_if_present<LoadOp>(op);
  if (StoreOp store = load ? storeOver(load) : nullptr) {
    reads.insert(op);
    return store.getValue() == after;
  }
  if (!op || !other || op->getName() != other->getName())
    return false;
  if (op != other)
    links.insert(op);
  if (load)
    return becomesRead(load, cast<LoadOp>(other));
  return op->getNumRegions() == 0 && op->getNumResults() == 1 && isMemoryEffectFree(op) &&
         before.getType() == after.getType() &&
         op->getPropertiesAsAttribute() == other->getPropertiesAsAttribute() &&
         llvm::all_of(llvm::zip_equal(op->getOperands(), other->getOperands()),
                      [&](auto pair) { return becomes(std::get<0>(pair), std::get<1>(pair)); });
}

/// Whether the branch overwrites the same elements each time, from values that it leaves alone.
bool Candidate::onlyStores() const {
  for (Operation &op : scf::IfOp(branch).thenBlock()->without_terminator()) {
    WalkResult odd = op.walk([&](Operation *inner) {
      if (isa<StoreOp>(inner)) {
        Access store(inner);
        return WalkResult(success(inner == &op && !store.isIndirect() && !store.update &&
                                  sharing(store).is_equal(together)));
      }
      auto load = dyn_cast<LoadOp>(inner);
      if (!load)
        return WalkResult(success(isa<scf::IfOp>(inner) || isMemoryEffectFree(inner)));
      bool canLeave = inner == &op && load.getIndirect().empty();
      return WalkResult(success(!mayWrite(branch, load.getArray()) &&
                                (canLeave || !load.getArray().getDefiningOp<TemporaryOp>())));
    });
    if (odd.wasInterrupted())
      return false;
  }
  return true;
}

bool Candidate::match() {
  if (stores.empty() || !comparison->hasOneUse())
    return false;
  together = sharing(Access(stores.front()));
  if (together.is_single_valued() || !becomes(record, term) || reads.empty() || !onlyStores())
    return false;
  // What the record is made of has no other use.
  return llvm::all_of(llvm::concat<Operation *const>(reads, links), [&](Operation *op) {
    return !branch->isAncestor(op) && llvm::all_of(op->getUsers(), [&](Operation *user) {
      return user == comparison || links.contains(user);
    });
  });
}

void Candidate::mark(int64_t number, bool seeksLeast) {
  logDecision(branch.getLoc(), "this is a search with {0} stores", stores.size());
  Builder builder(branch.getContext());
  auto update = builder.getAttr<UpdateAttr>(seeksLeast ? Operator::min : Operator::max);
  for (Operation *read : reads) {
    cast<LoadOp>(read).setUpdateAttr(update);
    read->setAttr(attr::search, builder.getI64IntegerAttr(number));
  }
  for (StoreOp store : stores) {
    store.setUpdateAttr(update);
    store->setAttr(attr::search, builder.getI64IntegerAttr(number));
  }
  // A local variable may be gone by the time that the winner's stores run.
  for (LoadOp load : llvm::make_early_inc_range(branch.thenBlock()->getOps<LoadOp>()))
    if (load.getArray().getDefiningOp<TemporaryOp>())
      load->moveBefore(branch);
}

static bool isLess(Operation *comparison) {
  auto real = dyn_cast<arith::CmpFOp>(comparison);
  return (real ? stringifyEnum(real.getPredicate())
               : stringifyEnum(cast<arith::CmpIOp>(comparison).getPredicate()))[1] == 'l';
}

void markSearches(NestOp nest) {
  int64_t count = 0;
  for (StatementOp statement : statementsIn(nest)) {
    if (depthOf(statement) == 0)
      continue;
    SmallVector<Operation *> comparisons;
    statement.walk([&](Operation *op) {
      if (isOrdering(op) && !op->getParentOfType<LoopLikeOpInterface>())
        comparisons.push_back(op);
    });
    for (Operation *comparison : comparisons)
      joinChoices(comparison);
    removeDeadCode(statement);
    statement.walk([&](scf::IfOp branch) {
      Operation *comparison = branch.getCondition().getDefiningOp();
      if (!isPlainBranch(branch) || !comparison || !isOrdering(comparison) ||
          branch->getParentOfType<LoopLikeOpInterface>())
        return;
      for (unsigned side : {1, 0})
        if (Candidate candidate(branch, side); candidate.match())
          return candidate.mark(count++, isLess(comparison) == (side == 1));
    });
  }
}

} // namespace gpuopt::raising
