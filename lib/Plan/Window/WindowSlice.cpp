#include "WindowSlice.h"

#include "BodyEdits.h"
#include "Extremes.h"
#include "Regroup.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Dialect/Speculation.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt {

isl::pw_multi_aff plainSubscripts(const Access &access) {
  isl::pw_multi_aff subscripts = access.subscripts();
  return subscripts.gist(subscripts.domain());
}

namespace {

/// Whether an op only moves or clamps an integer, so that neighbours stay neighbours.
bool keepsDistances(Operation *op) {
  return isa_and_present<arith::AddIOp, arith::SubIOp, arith::IndexCastOp, arith::IndexCastUIOp,
                         arith::ExtSIOp, arith::ExtUIOp, arith::MinSIOp, arith::MaxSIOp,
                         arith::SelectOp, arith::CmpIOp, arith::AndIOp, arith::OrIOp>(op);
}

/// Turns a sum with a product into one op, as the code generator would if it were free to.
void contract(Operation *sum, function_ref<bool(Value)> varies) {
  for (unsigned side : {1, 0}) {
    auto product = sum->getOperand(side).getDefiningOp<arith::MulFOp>();
    if (!product || !varies(product))
      continue;
    ImplicitLocOpBuilder builder(sum->getLoc(), sum);
    Value factor = product.getRhs();
    Value addend = sum->getOperand(1 - side);
    if (isa<arith::SubFOp>(sum)) {
      Value &negated = side == 1 ? factor : addend;
      negated = arith::NegFOp::create(builder, negated);
    }
    sum->replaceAllUsesWith(math::FmaOp::create(builder, product.getLhs(), factor, addend));
    return;
  }
}

class Slicer {
public:
  Slicer(const KernelShape &shape, LoopOp loop, StatementOp statement,
         function_ref<InFlightDiagnostic()> refuse)
      : shape(shape), loop(loop), statement(statement), refuse(refuse) {}

  FailureOr<WindowSlice> run(SmallVectorImpl<LoadOp> &pending) {
    slice.statement = statement;
    if (failed(findRows(pending)))
      return failure();
    slice.key = keyOf(pending.front().getIndirect().front());
    slice.crossKey = crossKeyOf(pending.front());
    ArrayRef<int64_t> dims = pending.front().getIndirectDims();
    llvm::erase_if(pending, [&](LoadOp read) {
      if (keyOf(read.getIndirect().front()) != slice.key || read.getIndirectDims() != dims ||
          crossKeyOf(read) != slice.crossKey)
        return false;
      slice.reads.push_back(read);
      return true;
    });

    if (slice.key == slice.crossKey)
      return refuse() << "two of its subscripts follow one value; leave it in global memory";
    if (statement->getParentOfType<func::FuncOp>()->hasAttr(attr::fastMath))
      regroup();
    for (Value value : sourcesOfKey())
      if (isa_and_present<arith::AddFOp, arith::SubFOp>(value.getDefiningOp()) && !isRow(value))
        contract(value.getDefiningOp(), [&](Value product) { return !isRow(product); });
    for (Value value : sourcesOfKey())
      if (failed(pin(value)))
        return failure();

    SmallVector<scf::IfOp> branches;
    statement.walk([&](scf::IfOp branch) { branches.push_back(branch); });
    for (scf::IfOp branch : branches)
      guardAddendOnly(branch);
    findCellValues();
    return slice;
  }

private:
  bool isOutside(Value value) const {
    return !statement->isAncestor(value.getParentBlock()->getParentOp());
  }

  /// `roots` and what they are computed from, up to where `stops` holds.
  static SetVector<Value> sourcesOf(ArrayRef<Value> roots, function_ref<bool(Value)> stops) {
    SetVector<Value> sources(roots.begin(), roots.end());
    for (size_t at = 0; at < sources.size(); ++at)
      if (Operation *op = sources[at].getDefiningOp(); op && !stops(sources[at]))
        sources.insert_range(inputsOf(op));
    return sources;
  }

  SetVector<Value> sourcesOfKey() {
    SmallVector<Value, 2> all = {slice.key};
    if (slice.crossKey)
      all.push_back(slice.crossKey);
    return sourcesOf(all, [&](Value value) { return isRow(value); });
  }

  void regroup() {
    for (Value value : sourcesOfKey())
      if (!isRow(value))
        addRowTermsFirst(value, [&](Value term) { return isRow(term); });
    if (!slice.crossKey)
      foldKeyIntoLines(slice.key, [&](Value value) { return isCell(value); });
    // What is dead must not count as a use of a cell.
    eraseDeadOps(statement);
    rows.clear();
    cells.clear();
    keys.clear();
  }

  Value crossKeyOf(LoadOp read) {
    return read.getIndirect().size() > 1 ? keyOf(read.getIndirect().back()) : nullptr;
  }

  bool isKey(Value value) const { return value == slice.key || value == slice.crossKey; }

  LogicalResult findRows(ArrayRef<LoadOp> all) {
    SmallVector<isl::pw_multi_aff> own =
        llvm::map_to_vector(all, [](LoadOp read) { return plainSubscripts(Access(read)); });
    SmallVector<isl::pw_multi_aff> steering;
    SmallVector<Value> subscripts;
    for (LoadOp read : all)
      llvm::append_range(subscripts, read.getIndirect());
    for (Value value : sourcesOf(subscripts, [&](Value v) { return isOutside(v); }))
      if (auto load = value.getDefiningOp<LoadOp>())
        steering.push_back(plainSubscripts(Access(load)));

    for (auto [level, around] : llvm::enumerate(loopsAround(statement))) {
      unsigned dim = level;
      bool isThread = llvm::is_contained(shape.threadDims(), dim);
      if (!isThread && dim < depthOf(loop))
        continue;
      auto involves = [&](const isl::pw_multi_aff &function) { return involvesDim(function, dim); };
      bool makesRow =
          llvm::any_of(own, involves) || (!isThread && llvm::any_of(steering, involves));
      if (makesRow && !extentOf(around))
        return refuse() << "each iteration of loop '" << around.getName() << "' needs a window, "
                        << "and their number is no constant; tile that loop, and start the copy "
                        << "inside its control loop";
      (makesRow ? slice.rowDims : slice.sweptDims).push_back(dim);
    }
    return success();
  }

  bool isFixedForRow(const isl::pw_multi_aff &function) const {
    return llvm::none_of(slice.sweptDims, [&](unsigned dim) { return involvesDim(function, dim); });
  }

  /// Whether any thread may do the load for a row, before the loop starts.
  bool isRowLoad(LoadOp load) const {
    Access access(load);
    if (access.isUncertain() || load->getParentOp() != statement ||
        access.array.getDefiningOp<TemporaryOp>() || isBufferIn(access.array, Memory::registers))
      return false;
    return isFixedForRow(plainSubscripts(access)) && !mayWrite(loop, access.array);
  }

  bool isRow(Value value) {
    if (isOutside(value))
      return true;
    if (auto found = rows.find(value); found != rows.end())
      return found->second;
    bool result = false;
    if (auto load = value.getDefiningOp<LoadOp>()) {
      result = isRowLoad(load);
    } else if (Operation *op = value.getDefiningOp()) {
      result =
          canSpeculate(op) && llvm::all_of(op->getOperands(), [&](Value v) { return isRow(v); });
    } else if (value.getParentBlock() == statement.getBody()) {
      isl::pw_aff counter = iteratorsOf(statement)
                                .value_or(scheduleOf(statement))
                                .at(static_cast<int>(cast<BlockArgument>(value).getArgNumber()));
      result = isFixedForRow(counter.gist(counter.domain()));
    }
    return rows[value] = result;
  }

  Value keyOf(Value subscript) {
    if (Value known = keys.lookup(subscript))
      return known;
    SetVector<Value> candidates;
    if (Operation *op = subscript.getDefiningOp(); keepsDistances(op))
      for (Value operand : op->getOperands())
        if (!isRow(operand))
          candidates.insert(keyOf(operand));
    return keys[subscript] = candidates.size() == 1 ? candidates.front() : subscript;
  }

  /// Makes sure that one step towards the key can be bounded.
  LogicalResult pin(Value value) {
    Operation *op = value.getDefiningOp();
    if (isRow(value)) {
      slice.rowValues.insert(value);
      return success();
    }
    if (!op && value.getParentBlock() == statement.getBody())
      return success();
    if (op && isMonotonic(op) && !value.getType().isInteger(1)) {
      if (isa<FloatType>(value.getType()))
        op->setAttr(attr::exact, UnitAttr::get(op->getContext()));
      return success();
    }
    InFlightDiagnostic error = refuse() << "its subscript cannot be bounded before the loop runs; "
                                        << "leave it in global memory";
    if (auto load = dyn_cast_if_present<LoadOp>(op))
      error.attachNote(value.getLoc())
          << "it depends on this read of '" << arrayName(load.getArray())
          << "', which is guarded, or differs between the threads, or changes in the loop";
    else
      error.attachNote(value.getLoc()) << "this step of it is not known to be monotonic";
    return error;
  }

  /// Whether the row and the key decide a value.
  bool isCell(Value value) {
    if (isKey(value) || isRow(value))
      return true;
    if (auto found = cells.find(value); found != cells.end())
      return found->second;
    Operation *op = value.getDefiningOp();
    auto cannotMove = [&](Operation *inner) {
      return isa<scf::IfOp, scf::YieldOp>(inner) || canSpeculate(inner) ||
                     llvm::is_contained(slice.reads, inner)
                 ? WalkResult::advance()
                 : WalkResult::interrupt();
    };
    bool result = op && !op->walk(cannotMove).wasInterrupted() &&
                  llvm::all_of(inputsOf(op), [&](Value input) { return isCell(input); });
    return cells[value] = result;
  }

  /// Turns `if (c) sum += x` into `sum += c ? x : -0.0`, if a cell can then hold the addend. Adding
  /// that zero changes no number, and nobody else sees a scalar of the C.
  void guardAddendOnly(scf::IfOp branch) {
    auto store = dyn_cast_if_present<StoreOp>(branch.thenYield()->getPrevNode());
    if (!store || branch.elseBlock() || store.getAtomic() || !isCell(branch.getCondition()))
      return;
    auto scalar = store.getArray().getDefiningOp<TemporaryOp>();
    Operation *sum = store.getValue().getDefiningOp();
    if (!scalar || !scalar.getSizes().empty() || !Access(store).isSum() ||
        !isa_and_present<arith::AddFOp, arith::AddIOp>(sum) ||
        !domainOf(statement).is_subset(Access(store).subscripts().domain()))
      return;
    auto old = sum->getOperand(0).getDefiningOp<LoadOp>();
    Value addend = sum->getOperand(1);
    std::array<Operation *, 3> update = {old, sum, store};
    if (!old || old.getArray() != store.getArray() || !old->hasOneUse() || !isCell(addend) ||
        old->getBlock() != store->getBlock() ||
        !llvm::all_of(branch.thenBlock()->without_terminator(), [&](Operation &op) {
          return llvm::is_contained(update, &op) ||
                 (op.getNumResults() == 1 && isCell(op.getResult(0)));
        }))
      return;

    ImplicitLocOpBuilder builder(branch.getLoc(), branch);
    Type type = addend.getType();
    Value nothing =
        arith::ConstantOp::create(builder, isa<FloatType>(type) ? builder.getFloatAttr(type, -0.0)
                                                                : builder.getZeroAttr(type));
    auto choice = scf::IfOp::create(builder, type, branch.getCondition(), /*withElseRegion=*/true);
    for (Operation *op : update)
      op->moveBefore(branch);
    choice.getThenRegion().takeBody(branch.getThenRegion());
    choice.thenYield()->setOperands(addend);
    builder.setInsertionPointToStart(choice.elseBlock());
    scf::YieldOp::create(builder, nothing);
    sum->setOperand(1, choice.getResult(0));
    branch.erase();
  }

  void findCellValues() {
    // The values that hold something of the array. An op comes after those that it uses.
    SetVector<Value> loaded;
    statement.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (op->getNumResults() == 0 || !isCell(op->getResult(0)))
        return WalkResult::advance();
      if (llvm::any_of(slice.reads, [&](Operation *read) { return op->isAncestor(read); }) ||
          llvm::any_of(inputsOf(op), [&](Value input) { return loaded.contains(input); }))
        loaded.insert_range(op->getResults());
      return WalkResult::skip();
    });
    auto needsValue = [&](Operation *user) {
      for (; user != statement; user = user->getParentOp())
        if (user->getNumResults() > 0 && loaded.contains(user->getResult(0)))
          return false;
      return true;
    };
    for (Value value : loaded)
      if (llvm::any_of(value.getUsers(), needsValue))
        slice.cellValues.push_back(value);
    for (Value value : sourcesOf(slice.cellValues, [&](Value v) { return isKey(v) || isRow(v); }))
      if (isRow(value))
        slice.rowValues.insert(value);
  }

  const KernelShape &shape;
  LoopOp loop;
  StatementOp statement;
  function_ref<InFlightDiagnostic()> refuse;
  WindowSlice slice;
  DenseMap<Value, bool> rows;
  DenseMap<Value, bool> cells;
  DenseMap<Value, Value> keys;
};

} // namespace

FailureOr<WindowSlice> takeSlice(const KernelShape &shape, LoopOp loop,
                                 SmallVectorImpl<LoadOp> &reads,
                                 function_ref<InFlightDiagnostic()> refuse) {
  return Slicer(shape, loop, Access(reads.front()).statement(), refuse).run(reads);
}

} // namespace gpuopt
