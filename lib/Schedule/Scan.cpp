// Finds the running values of a loop, which are the elements that all its iterations share, and
// marks their accesses for `gpuopt-lower-scans`.

#include "gpuopt/Schedule/Scan.h"

#include "Carry.h"
#include "InPlace.h"
#include "LastStores.h"
#include "Order.h"
#include "gpuopt/Analysis/AccessAttributes.h"
#include "gpuopt/Analysis/LocalDependences.h"
#include "gpuopt/Analysis/Permits.h"
#include "gpuopt/Analysis/Recurrences.h"
#include "gpuopt/Analysis/UpdateChain.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt::scheduling {
namespace {

/// Accesses to one element in each run of the loop.
struct Cell {
  SmallVector<Access> accesses;
  /// From the indices outside the loop.
  isl::map element;
};

class Marker {
public:
  Marker(LoopOp loop, int64_t firstNumber, Location loc)
      : loop(loop), loc(loc), firstNumber(firstNumber), nextNumber(firstNumber),
        statements(statementsIn(loop)) {}

  LogicalResult run() {
    forwardCopies(loop);
    for (StatementOp statement : statements) {
      forwardStores(statement);
      made.append(carryInTemporaries(loop, statement));
    }
    findDependences();
    size_t known = made.size();
    for (const Cell &cell : findCells())
      if (auto store = dyn_cast<StoreOp>(cell.accesses.front().op);
          store && cell.accesses.size() == 1 && isRunning(cell) && !exists(cell))
        made.append(deferStore(loop, store));
    if (made.size() != known)
      findDependences();
    int64_t count = 0;
    for (const Cell &cell : findCells()) {
      if (!isRunning(cell))
        continue;
      if (!exists(cell))
        return emitError(loc) << "'" << arrayName(cell.accesses.front().array)
                              << "' cannot be scanned: data decides whether the function touches "
                              << "it at all; keep it in a local variable";
      mark(cell, count++);
    }
    if (count == 0)
      return refuseWithoutValues();

    FailureOr<std::vector<Recurrence>> recurrences = findRecurrences(statements, loc);
    if (failed(recurrences))
      return failure();
    for (const Recurrence &recurrence : *recurrences)
      markAppends(recurrence);
    for (const Recurrence &recurrence : *recurrences) {
      if (failed(checkInputs(recurrence)))
        return failure();
      markAppendedBlocks(recurrence);
    }
    if (nextNumber != firstNumber)
      adoptScheduleAsOrder(loop->getParentOfType<NestOp>());
    addPermits(loop, Combining::scan, loc);
    return success();
  }

  /// The new ops outside the loop, users first.
  SmallVector<Operation *> made;

private:
  void findDependences() {
    dependences.clear();
    for (Dependence &dependence : findDependencesAmong(statements))
      if (liesWithin(dependence, depthOf(loop)))
        dependences.push_back(dependence);
  }

  isl::map elementsInRun(const Access &access) const {
    return indicesOutside(loop, access.statement())
        .as_map()
        .reverse()
        .apply_range(access.elements());
  }

  std::vector<Cell> findCells() const {
    std::vector<Cell> cells;
    for (const Access &access : accessesIn(loop)) {
      auto isOfArray = [&](const Dependence &one) { return one.source.array == access.array; };
      if (access.isIndirect() || llvm::none_of(dependences, isOfArray))
        continue;
      isl::map element = elementsInRun(access);
      if (!element.is_single_valued())
        continue;
      auto known = llvm::find_if(cells, [&](const Cell &cell) {
        return cell.accesses.front().array == access.array &&
               !cell.element.intersect(element).is_empty() &&
               cell.element.unite(element).is_single_valued();
      });
      if (known == cells.end())
        known = cells.insert(known, {{}, element});
      known->accesses.push_back(access);
      known->element = known->element.unite(element).coalesce();
    }
    return cells;
  }

  /// Whether several iterations meet in it, and nothing else in the loop may touch it.
  bool isRunning(const Cell &cell) const {
    auto isOwn = [&](const Access &access) {
      return llvm::any_of(cell.accesses, [&](const Access &own) { return own.op == access.op; });
    };
    Value array = cell.accesses.front().array;
    for (const Access &other : accessesIn(loop))
      if (mayAlias(other.array, array) ||
          (other.array == array && !isOwn(other) &&
           !elementsInRun(other).intersect(cell.element).is_empty()))
        return false;
    unsigned depth = depthOf(loop);
    return llvm::any_of(dependences, [&](const Dependence &dependence) {
      return isOwn(dependence.source) && isOwn(dependence.sink) && isCarriedAt(dependence, depth);
    });
  }

  /// The scan reads and writes the element whatever the data.
  bool exists(const Cell &cell) const {
    Value array = cell.accesses.front().array;
    isl::set doubtful = cell.element.range();
    for (const Access &access : accessesIn(loop->getParentOfType<NestOp>()))
      if (access.array == array && !access.isUncertain())
        doubtful = doubtful.subtract(access.elements().range());
    return array.getDefiningOp<TemporaryOp>() || doubtful.is_empty();
  }

  static void mark(const Cell &cell, int64_t number) {
    for (const Access &access : cell.accesses) {
      Attribute search = access.op->getAttr(attr::search);
      for (const Access &member : accessesIn(access.statement()))
        if (member.op == access.op || (search && member.op->getAttr(attr::search) == search)) {
          removeUpdate(member.op);
          member.op->removeAttr(attr::search);
        }
      access.op->setAttr(attr::running, Builder(access.op).getI64IntegerAttr(number));
    }
    for (const Access &access : cell.accesses)
      if (access.writes)
        storeRecordAlways(cast<StoreOp>(access.op), cell);
  }

  /// Turns `if (x > m) { m = x; ... }` into `m = x > m ? x : m`, and the rest of the branch.
  static void storeRecordAlways(StoreOp store, const Cell &cell) {
    auto branch = dyn_cast<scf::IfOp>(store->getParentOp());
    if (!branch || branch->isAncestor(store.getValue().getParentBlock()->getParentOp()) ||
        llvm::any_of(cell.accesses, [&](const Access &other) {
          return other.op != store && other.owner() == Access(store).owner() &&
                 (other.writes || branch->isAncestor(other.op));
        }))
      return;
    for (const Access &old : cell.accesses) {
      if (old.writes || !asExtremum({branch.getCondition(), store.getValue(), old.op->getResult(0)},
                                    old.op->getResult(0)))
        continue;
      store->moveBefore(branch);
      OpBuilder builder(store);
      store.getValueMutable().assign(arith::SelectOp::create(
          builder, store.getLoc(), branch.getCondition(), store.getValue(), old.op->getResult(0)));
      return;
    }
  }

  /// A thread computes its terms before it runs any of its iterations.
  LogicalResult checkInputs(const Recurrence &recurrence) const {
    for (Operation *input : recurrence.inputs) {
      if (!isa<LoadOp>(input) || input->hasAttr(attr::running) || !isWrittenBefore(Access(input)))
        continue;
      InFlightDiagnostic error =
          emitError(loc) << "'" << arrayName(recurrence.accesses.front().array)
                         << "' cannot be scanned: its terms read elements of '"
                         << arrayName(Access(input).array) << "' that loop '"
                         << LoopOp(loop).getName()
                         << "' may have written; distribute the loop first, if that is legal";
      error.attachNote(input->getLoc()) << "the read";
      return error;
    }
    return success();
  }

  bool isWrittenBefore(const Access &read) const {
    for (const Access &write : accessesIn(read.statement())) {
      if (write.op == read.op && !read.op->getParentOfType<LoopLikeOpInterface>())
        break;
      if (write.writes &&
          (mayAlias(write.array, read.array) ||
           (write.array == read.array && !write.elements().intersect(read.elements()).is_empty())))
        return true;
    }
    return llvm::any_of(dependences, [&](const Dependence &dependence) {
      const Access &sink = dependence.sink;
      return dependence.source.writes && !sink.writes && sink.owner() == read.owner() &&
             sink.array == read.array && subscriptText(sink.op) == subscriptText(read.op);
    });
  }

  void markAppends(const Recurrence &counter) {
    size_t known = appendedDims.size();
    for (const Appends &appends : findAppends(counter, statements)) {
      if (appendedDims.try_emplace(appends.array, appends.dim).first->second != appends.dim)
        continue;
      for (StoreOp store : appends.stores)
        store->setAttr(attr::appends, Builder(store).getI64IntegerAttr(counter.number));
      SmallVector<Operation *> copy = readFromCopy(loop, counter, appends, nextNumber);
      nextNumber += copy.empty() ? 0 : 1;
      made.append(copy);
    }
    if (appendedDims.size() != known)
      return;
    for (StoreOp store : skipOverwrittenAppends(loop, counter)) {
      appendedDims[store.getArray()] = -1;
      store->setAttr(attr::appends, Builder(store).getI64IntegerAttr(counter.number));
    }
  }

  /// No other counter may append to the same array.
  void markAppendedBlocks(const Recurrence &counter) {
    AppendedBlocks blocks = findAppendedBlocks(counter, statements);
    llvm::erase_if(blocks.stores,
                   [&](StoreOp store) { return appendedDims.contains(store.getArray()); });
    for (StoreOp store : blocks.stores) {
      appendedDims[store.getArray()] = -1;
      store->setAttr(attr::appends, Builder(store).getI64IntegerAttr(counter.number));
    }
    if (blocks.stores.empty() || !blocks.mayRetreat)
      return;
    StoreOp step = blocks.step;
    ImplicitLocOpBuilder b(step.getLoc(), step);
    auto old = LoadOp::create(b, step.getValue().getType(), step.getArray(), step.getSubscripts(),
                              ValueRange(), ArrayRef<int64_t>(), step.getConditional(), nullptr);
    old->setAttr(attr::running, step->getAttr(attr::running));
    Value advance = arith::SubIOp::create(b, step.getValue(), old);
    Value movesOn = arith::CmpIOp::create(b, arith::CmpIPredicate::sge, advance,
                                          createZero(b, loc, advance.getType()));
    b.getContext()->loadDialect<cf::ControlFlowDialect>();
    cf::AssertOp::create(b, movesOn,
                         ("'" + arrayName(step.getArray()) + "' never moves back").str());
  }

  LogicalResult refuseWithoutValues() {
    InFlightDiagnostic error = emitError(loc)
                               << "loop '" << loop.getName() << "' carries no running value: ";
    unsigned depth = depthOf(loop);
    for (const Dependence &dependence : dependences)
      if (isCarriedAt(dependence, depth))
        return error << "its dependence on '" << arrayName(dependence.source.array)
                     << "' is neither through one element, nor from each iteration to the next; "
                     << "move the loops over the elements outside it, or keep it sequential";
    return error << "its iterations are independent, so it can be mapped as it is";
  }

  LoopOp loop;
  Location loc;
  int64_t firstNumber, nextNumber;
  SmallVector<StatementOp> statements;
  /// Those within one run of the loop.
  std::vector<Dependence> dependences;
  DenseMap<Value, int64_t> appendedDims;
};

} // namespace

LogicalResult scan(LoopOp loop, int64_t firstNumber, Location loc) {
  if (failed(checkNewNumber(loop->getParentOfType<NestOp>(), firstNumber, loc)))
    return failure();
  if (llvm::any_of(statementsIn(loop), [](StatementOp one) { return !!scanPermitOf(one); }))
    return emitError(loc) << "loop '" << loop.getName() << "' holds a statement that is scanned "
                          << "already; a scan covers the loops inside its own";
  OwningOpRef<LoopOp> untouched = loop.clone();
  Marker marker(loop, firstNumber, loc);
  if (succeeded(marker.run()))
    return success();
  loop.getRegion().takeBody(untouched->getRegion());
  llvm::for_each(marker.made, std::mem_fn(&Operation::erase));
  return failure();
}

} // namespace gpuopt::scheduling
