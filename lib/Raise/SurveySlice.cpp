// A survey of accesses that depend on data. It runs before the function, so it knows only the data
// that is not written. It takes both ways of any other test, and runs any other loop once, which
// finds a superset of the elements as long as no subscript depends on those. It does the same with
// tests that would cost it a step for each element.

#include "Cleanup.h"
#include "ForwardScalars.h"
#include "InspectorSteps.h"
#include "Slice.h"
#include "Surveys.h"

using namespace mlir;

namespace gpuopt::raising {
namespace {

/// The values that depend on written arrays, and the stores and control flow that depend on those.
class Unknowns {
public:
  Unknowns(func::FuncOp survey, DenseSet<Operation *> untested) : ops(std::move(untested)) {
    for (size_t before = SIZE_MAX; before != values.size() + ops.size();) {
      before = values.size() + ops.size();
      survey.front().walk([&](Operation *op) { visit(op); });
    }
  }

  bool anyOf(ValueRange range) const {
    return llvm::any_of(range, [&](Value value) { return values.contains(value); });
  }
  bool contains(Operation *op) const { return ops.contains(op); }

private:
  void visit(Operation *op);

  DenseSet<Value> values;
  DenseSet<Operation *> ops;
};

} // namespace

void Unknowns::visit(Operation *op) {
  bool isUnknown = contains(op) || anyOf(op->getOperands());
  if (auto load = dyn_cast<memref::LoadOp>(op)) {
    isUnknown |=
        llvm::any_of(storesReaching(load), [&](Operation *store) { return contains(store); });
  } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
    isUnknown |= !store.getMemRef().getDefiningOp<memref::AllocaOp>();
    for (Operation *outer = op; outer->getBlock() != store.getMemRef().getParentBlock();) {
      outer = outer->getParentOp();
      isUnknown |= contains(outer);
    }
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    isUnknown |= anyOf(loop.getConditionOp()->getOperands());
  }
  for (Region &region : op->getRegions()) {
    if (isUnknown)
      values.insert_range(region.getArguments());
    if (!region.empty() && anyOf(region.front().getTerminator()->getOperands()))
      values.insert_range(op->getResults());
  }
  if (isUnknown) {
    ops.insert(op);
    values.insert_range(op->getResults());
  }
}

/// What `roots` are computed from, down to counters, arguments and loads.
static SetVector<Value> leavesOf(ValueRange roots) {
  SetVector<Value> inputs(roots.begin(), roots.end());
  for (size_t at = 0; at < inputs.size(); ++at) {
    Operation *op = inputs[at].getDefiningOp();
    if (op && !isa<memref::LoadOp>(op))
      op->walk([&](Operation *inner) { inputs.insert_range(inner->getOperands()); });
  }
  return inputs;
}

/// Whether a branch picks elements, as by a mask or a radius, and does not guard the end of a row.
static bool picksElements(scf::IfOp branch) {
  auto loop = branch->getParentOfType<scf::ForOp>();
  auto isLoaded = [](Value value) { return value.getDefiningOp<memref::LoadOp>() != nullptr; };
  WalkResult indirect = branch.walk([&](memref::PrefetchOp report) {
    return WalkResult(failure(llvm::any_of(leavesOf(report.getIndices()), isLoaded)));
  });
  if (!loop || indirect.wasInterrupted())
    return false;
  SetVector<Value> inputs = leavesOf(branch.getCondition());
  if (inputs.contains(loop.getInductionVar()) &&
      llvm::none_of(inputs, [](Value value) { return isa<FloatType>(value.getType()); }))
    return false;
  return inputs.contains(loop.getInductionVar()) || llvm::any_of(inputs, [&](Value value) {
           auto load = value.getDefiningOp<memref::LoadOp>();
           return load && leavesOf(load.getIndices()).contains(loop.getInductionVar());
         });
}

static void runOnce(Operation *op) {
  OpBuilder builder(op);
  auto replaceByZeros = [&](ValueRange values) {
    for (Value value : values)
      value.replaceAllUsesWith(createZero(builder, op->getLoc(), value.getType()));
  };
  replaceByZeros(op->getResults());
  for (Region &region : op->getRegions()) {
    if (region.empty())
      continue;
    replaceByZeros(region.getArguments());
    for (Operation &inner : llvm::make_early_inc_range(region.front().without_terminator()))
      inner.moveBefore(op);
  }
  op->erase();
}

LogicalResult sliceSurvey(func::FuncOp survey, Value table, const AccessPlaces &accesses) {
  forwardAllValues(survey.front());
  SmallVector<Operation *> reports;
  for (Operation *view : table.getUsers()) {
    for (Operation *access : llvm::to_vector(view->getUsers())) {
      bool writes = isa<memref::StoreOp>(access);
      ImplicitLocOpBuilder b(access->getLoc(), access);
      if (accesses.contains({access->getLoc(), writes}))
        reports.push_back(memref::PrefetchOp::create(
            b, view->getResult(0), access->getOperands().drop_front(writes ? 2 : 1), writes, 0,
            /*isDataCache=*/true));
    }
  }
  DenseSet<Operation *> untested;
  survey.walk([&](scf::IfOp branch) {
    if (picksElements(branch))
      untested.insert(branch);
  });
  Unknowns unknowns(survey, untested);
  auto isUnknown = [&](Operation *report) { return unknowns.anyOf(report->getOperands()); };
  if (llvm::any_of(reports, isUnknown))
    unknowns = Unknowns(survey, {});
  if (auto *report = llvm::find_if(reports, isUnknown); report != reports.end())
    return emitError((*report)->getLoc())
           << "which element of a table of pointers this is depends on what the function writes";
  survey.walk([&](Operation *op) {
    if (unknowns.contains(op) && isa<memref::StoreOp>(op))
      op->erase();
    else if (unknowns.contains(op) && op->getNumRegions() != 0)
      runOnce(op);
  });
  keepOnly(survey, backwardSlice(reports));
  removeDeadCode(survey);
  shortenLoops(survey);
  return success();
}

} // namespace gpuopt::raising
