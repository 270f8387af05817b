// Lets many blocks share the rows that would keep one busy for too long. A nest over slots, before
// the loop over the rows, sums pieces of those rows into temporaries. Such a row then skips its own
// loop, and adds up its slots in their order. Slots.h says which slots get which rows.

#include "gpuopt/Schedule/LongRows.h"

#include "Condition.h"
#include "Order.h"
#include "Slots.h"
#include "Tree.h"
#include "gpuopt/Analysis/AccessAttributes.h"
#include "gpuopt/Analysis/Legality.h"
#include "gpuopt/Analysis/NestEdits.h"
#include "gpuopt/Analysis/Permits.h"
#include "gpuopt/Dialect/Operators.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Support/Walks.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace gpuopt::scheduling {
namespace {

constexpr int64_t maxSlots = 1 << 20;

class RowSharer {
public:
  RowSharer(LoopOp run, Location loc)
      : run(run), rowLoop(dyn_cast<LoopOp>(run->getParentOp())),
        nest(run->getParentOfType<NestOp>()), rowAt(depthOf(run) - 1), b(loc, nest) {}

  LogicalResult check(int64_t slots, const isl::set &sizes) {
    if (slots < 1 || slots > maxSlots)
      return refuse() << "the slots must number from 1 to " << maxSlots;
    if (!rowLoop || !llvm::hasSingleElement(*run.getBody()) ||
        !isa<StatementOp>(run.getBody()->front()))
      return refuse() << "it must lie in a loop over rows, and hold one statement and no loop";
    sum = cast<StatementOp>(run.getBody()->front());
    rows.slots = slots;
    rows.sizes = sizes;
    return success(succeeded(checkSchedule()) && succeeded(findRows()) && succeeded(findTotals()) &&
                   succeeded(checkLegality(nest)));
  }

  void apply(int64_t firstNumber) {
    nextNumber = firstNumber;
    addParametersOf(nest, rows.sizes);
    isl::set slots = confine(widen(poly::prefix(rows.domain, rowAt), rowAt + 1), rowAt, rows.slots)
                         .intersect_params(rows.sizes);
    bounds = addSlotBounds(rows, slots, run.getName(), b.getLoc());
    addTemporaries();
    addSlots(slots);
    // Both statements say that the row is long, so that one cheap test skips all other rows.
    isl::set all = widen(rows.domain, rowAt + 2);
    all = all.intersect(isl::pw_aff(poly::parameter(all.space(), rows.length.getName()))
                            .gt_set(poly::constant(all.space(), rows.head)));
    addGathering(all);
    isl::set tails = poly::dimension(all.space(), rowAt + 1)
                         .ge_set(poly::constant(all.space(), rows.head))
                         .intersect(below(all.space(), rowAt + 1, bounds.kept));
    sum.setDomain(poly::print(all.intersect(tails)));
    adoptScheduleAsOrder(nest);
  }

private:
  /// One element that the statement updates, and the temporary that has it for each slot.
  struct Total {
    Access store;
    Value pieces;
  };

  InFlightDiagnostic refuse() {
    return emitError(b.getLoc()) << "the long runs of loop '" << run.getName()
                                 << "' cannot be shared: ";
  }

  static std::pair<Value, StringRef> elementOf(const Access &access) {
    return {access.array, subscriptText(access.op)};
  }

  LogicalResult checkSchedule() {
    isl::set domain = domainOf(sum);
    isl::map identity = domain.space().identity_multi_aff_on_domain().as_map();
    auto isMarked = [](LoopOp loop) { return loop.getMapping() || !stagesOf(loop).empty(); };
    if (domain.tuple_dim() != rowAt + 2 ||
        !scheduleOf(sum).as_map().intersect_domain(domain).is_subset(identity) || isMarked(run) ||
        llvm::any_of(loopsAround(run), isMarked))
      return refuse() << "it and the loops around it must count upwards, and be neither tiled, "
                      << "reordered, staged nor mapped; give this command first";
    auto reorders = [&](PermitAttr permit) {
      return permit.getCombining() == Combining::tree &&
             poly::parse<isl::pw_multi_aff>(permit.getLoops()).size() == rowAt + 2;
    };
    if (llvm::none_of(permitsOf(sum), reorders))
      return refuse() << "that reorders its terms; permit it with reduce() first";
    return success();
  }

  LogicalResult findRows() {
    isl::set domain = domainOf(sum);
    isl::set open = withoutBounds(nest, domain);
    rows.domain = poly::prefix(open, rowAt + 1).coalesce();
    std::optional<Span> span = spanOfLast(rows.domain);
    std::optional<int64_t> head = poly::toInteger(open.dim_min_val(static_cast<int>(rowAt) + 1));
    isl::set tails = widen(rows.domain, rowAt + 2)
                         .intersect(poly::dimension(domain.space(), rowAt + 1)
                                        .ge_set(poly::constant(domain.space(), head.value_or(0))));
    for (BoundOp bound : nest.getOps<BoundOp>()) {
      if (!span || !head || bound.getBody()->getNumArguments() != rowAt + 1 ||
          !beginningOf(bound) || containsOp<BoundValuesOp>(bound) ||
          !tails.intersect(below(domain.space(), rowAt + 1, bound)).is_equal(domain) ||
          !rows.domain.is_subset(domainOf(bound)) || !isTotalOn(bound, rows.domain))
        continue;
      rows.length = bound;
      rows.span = *span;
      rows.head = *head;
      return success();
    }
    return refuse() << "it must run in steps of 1 between two limits that each row loads, as from "
                    << "start[i] to start[i + 1], for all rows of a range";
  }

  /// Whether the accesses under `op` have no guards on the counters, and use no data-dependent trip
  /// count.
  bool isTotalOn(Operation *op, const isl::set &domain) const {
    return llvm::all_of(accessesIn(op), [&](const Access &access) {
      isl::pw_multi_aff subscripts = access.subscripts();
      isl::set graph = subscripts.gist(subscripts.domain()).as_map().wrap();
      return domain.is_subset(subscripts.domain()) && withoutBounds(nest, graph).is_subset(graph);
    });
  }

  LogicalResult findTotals() {
    if (containsOp<BoundValuesOp>(sum) || !isTotalOn(sum, domainOf(sum)))
      return refuse()
             << "a test of the counters, or a data-dependent trip count, decides what it reads";
    for (const Access &access : accessesIn(sum)) {
      if (access.update && !isTotal(access))
        return refuse() << "it must update '" << arrayName(access.array) << "' in one place for "
                        << "each row, in all iterations, and by one operator that is no comparison";
      if (access.update && access.writes)
        totals.insert({elementOf(access), {access, nullptr}});
      if (!access.update && mayWrite(rowLoop, access.array))
        return refuse() << "loop '" << rowLoop.getName() << "' writes '" << arrayName(access.array)
                        << "', so the pieces cannot be summed before it";
    }
    return success();
  }

  bool isTotal(const Access &access) const {
    isl::pw_multi_aff subscripts = access.subscripts();
    subscripts = subscripts.gist(subscripts.domain());
    auto agrees = [&](const Access &other) {
      return other.array == access.array ? other.update == access.update
                                         : !mayAlias(other.array, access.array);
    };
    return !access.isIndirect() && !access.update.getPredicate() &&
           !access.op->hasAttr(attr::search) &&
           (!access.conditional || access.array.getDefiningOp<TemporaryOp>()) &&
           !involvesDim(subscripts, rowAt + 1) && llvm::all_of(accessesIn(sum), agrees);
  }

  void addTemporaries() {
    b.setInsertionPoint(nest);
    Value size = arith::ConstantIndexOp::create(b, rows.slots);
    for (auto &[element, total] : totals) {
      std::string name = poly::freshName(
          (arrayName(element.first).rsplit('.').first + "_pieces").str(), [&](StringRef taken) {
            return llvm::any_of(nest->getBlock()->getOps<TemporaryOp>(),
                                [&](TemporaryOp other) { return other.getName() == taken; }) ||
                   touches(nest, taken);
          });
      total.pieces =
          addTemporary(nest, b.getLoc(), name, rowAt + 1, elementTypeOf(element.first), size);
    }
  }

  LoopOp addLoop(StringRef wanted) {
    LoopOp loop = LoopOp::create(b, poly::freshName(wanted, [&](StringRef name) {
                                   return isNameTaken(run, name) || isNameTaken(rowLoop, name);
                                 }));
    b.setInsertionPointToEnd(loop.getBody());
    return loop;
  }

  /// Moves the builder into the new statement.
  StatementOp addStatement(isl::set domain, ArrayAttr text) {
    for (auto [at, loop] : llvm::enumerate(loopsAround(b.getBlock()->getParentOp())))
      domain = named(domain, at, loop);
    domain = named(domain, domain.tuple_dim() - 1, cast<LoopOp>(b.getBlock()->getParentOp()));
    auto statement = StatementOp::create(
        b, sum.getLoc(), ArrayRef(nextNumber), poly::print(domain), nullptr,
        poly::print(isl::pw_multi_aff(domain.space().identity_multi_aff_on_domain())), text,
        nullptr);
    ++nextNumber;
    addBody(b, statement, domain.tuple_dim());
    return statement;
  }

  static isl::set named(isl::set domain, unsigned dim, LoopOp loop) {
    return isl::manage(
        isl_set_set_dim_name(domain.release(), isl_dim_set, dim, loop.getName().str().c_str()));
  }

  /// The subscripts of a slot's own element, in a statement of this depth.
  isl::pw_multi_aff ownElement(unsigned depth) const {
    isl::space space = poly::setSpace(depth);
    return poly::tuple(space, leadingDims(space, rowAt + 1));
  }

  void addSlots(const isl::set &slots) {
    b.setInsertionPoint(rowLoop);
    LoopOp slotLoop = addLoop("slot");
    addStatement(slots, b.getStrArrayAttr({"start the slot's piece"}));
    for (const auto &[element, total] : totals) {
      Value identity =
          createIdentity(b, b.getLoc(), total.store.update.getKind(), elementTypeOf(total.pieces));
      addStore(b, b.getLoc(), identity, total.pieces, ownElement(rowAt + 1));
    }

    b.setInsertionPointToEnd(slotLoop.getBody());
    LoopOp termLoop = addLoop("term");
    isl::set terms = widen(slots, rowAt + 2);
    StatementOp copy = addStatement(terms.intersect(below(terms.space(), rowAt + 1, bounds.piece)),
                                    b.getStrArrayAttr({"add a term to the slot's piece"}));
    SmallVector<Value> iterators(copy.getBody()->getArguments());
    ValueRange piece = readValues(b, bounds.piece, iterators);
    iterators[rowAt] = piece[1];
    iterators.back() = arith::AddIOp::create(b, iterators.back(), piece[2]);
    IRMapping mapping;
    mapping.map(sum.getBody()->getArguments(), iterators);
    for (Operation &op : *sum.getBody())
      b.clone(op, mapping);
    for (Access &access : accessesIn(copy)) {
      if (access.update)
        access.redirect(totals.find(elementOf(access))->second.pieces, ownElement(rowAt + 2));
      else
        readAt(cast<LoadOp>(access.op), iterators);
    }
    addPermits(termLoop, Combining::tree, b.getLoc());
  }

  void addGathering(const isl::set &shares) {
    b.setInsertionPointAfter(run);
    LoopOp shareLoop = addLoop("share");
    StatementOp gathering =
        addStatement(shares.intersect(below(shares.space(), rowAt + 1, bounds.shares)),
                     b.getStrArrayAttr({"add a slot's piece to the row"}));
    ValueRange iterators = gathering.getBody()->getArguments();
    Value slot =
        arith::AddIOp::create(b, readValues(b, bounds.shares, iterators)[1], iterators.back());
    Indices outer = poly::results(ownElement(rowAt + 2));
    outer.back() = poly::constant(shares.space(), 0);
    for (const auto &[element, total] : totals) {
      Type type = elementTypeOf(total.pieces);
      UpdateAttr update = total.store.update;
      isl::pw_multi_aff subscripts = total.store.subscripts();
      isl::pw_multi_aff target = subscripts.gist(subscripts.domain());
      Value term =
          LoadOp::create(b, type, total.pieces, poly::print(poly::tuple(shares.space(), outer)),
                         slot, ArrayRef<int64_t>{rowAt}, false, nullptr);
      LoadOp old = addLoad(b, b.getLoc(), element.first, target);
      old.setUpdateAttr(update);
      Value next = applyUpdate(b, b.getLoc(), update, old, term);
      addStore(b, b.getLoc(), next, element.first, target).setUpdateAttr(update);
    }
    addPermits(shareLoop, Combining::tree, b.getLoc());
  }

  LoopOp run, rowLoop;
  NestOp nest;
  /// Which iterator the row is. The place within it is the next.
  unsigned rowAt;
  ImplicitLocOpBuilder b;
  StatementOp sum;
  PackedRows rows;
  llvm::MapVector<std::pair<Value, StringRef>, Total> totals;
  SlotBounds bounds;
  int64_t nextNumber = 0;
};

} // namespace

LogicalResult shareLongRows(LoopOp loop, int64_t slots, StringRef condition, int64_t firstNumber,
                            Location loc) {
  auto nest = loop->getParentOfType<NestOp>();
  FailureOr<isl::set> sizes = condition.empty() ? poly::setSpace(0).universe_set()
                                                : parseCondition(nest, {}, condition, loc);
  RowSharer sharer(loop, loc);
  if (failed(sizes) || failed(checkNewNumber(nest, firstNumber, loc)) ||
      failed(sharer.check(slots, sizes->params())))
    return failure();
  sharer.apply(firstNumber);
  return success();
}

} // namespace gpuopt::scheduling
