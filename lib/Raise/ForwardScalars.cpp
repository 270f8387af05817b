#include "ForwardScalars.h"

#include "Cleanup.h"
#include "gpuopt/Dialect/NestOps.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace gpuopt::raising {

bool isWritten(Value array) {
  auto isStoredTo = [](Operation *view) {
    return llvm::any_of(view->getUsers(), llvm::IsaPred<memref::StoreOp, StoreOp>);
  };
  auto view = array.getDefiningOp<ArrayOp>();
  if (!view)
    return !array.getDefiningOp<memref::GetGlobalOp>();
  return llvm::any_of(view.getBase().getUsers(), [&](Operation *user) {
    auto other = dyn_cast<ArrayOp>(user);
    return other && isStoredTo(other) &&
           (!view.getField() || !other.getField() || view.getField() == other.getField());
  });
}

llvm::SetVector<Value> inputsOf(Operation *op) {
  llvm::SetVector<Value> inputs(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}

bool isScalar(Value memory) {
  auto variable = memory.getDefiningOp<memref::AllocaOp>();
  return variable && variable.getType().getRank() == 0;
}

bool Repeatable::operator()(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op)
    return true;
  if (auto found = known.find(op); found != known.end())
    return found->second;
  WalkResult walked = op->walk([](Operation *inner) {
    auto load = dyn_cast<memref::LoadOp>(inner);
    bool repeats =
        load ? !isWritten(load.getMemRef())
             : isa<scf::IfOp>(inner) || (inner->getNumRegions() == 0 && isMemoryEffectFree(inner));
    return repeats ? WalkResult::advance() : WalkResult::interrupt();
  });
  bool repeats = !walked.wasInterrupted() && llvm::all_of(inputsOf(op), std::ref(*this));
  known[op] = repeats;
  return repeats;
}

static llvm::SetVector<Value> scalarsStoredIn(Operation *op) {
  llvm::SetVector<Value> scalars;
  op->walk([&](memref::StoreOp store) {
    if (isScalar(store.getMemRef()))
      scalars.insert(store.getMemRef());
  });
  return scalars;
}

namespace {
class Forwarder {
public:
  explicit Forwarder(bool onlyRepeatable) : onlyRepeatable(onlyRepeatable) {}

  /// The value of each scalar, where it is known.
  using State = DenseMap<Value, Value>;
  void visit(Block &block, State &state);

private:
  void visitStore(memref::StoreOp store, State &state);
  void visitIf(scf::IfOp branch, State &state);
  Value merge(scf::IfOp branch, Value ifTrue, Value ifFalse);

  bool onlyRepeatable;
  Repeatable isRepeatable;
};
} // namespace

void Forwarder::visit(Block &block, State &state) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto variable = dyn_cast<memref::AllocaOp>(op); variable && isScalar(variable)) {
      OpBuilder builder(&op);
      state[variable] = createZero(builder, op.getLoc(), variable.getType().getElementType());
    } else if (auto load = dyn_cast<memref::LoadOp>(op)) {
      if (Value value = state.lookup(load.getMemRef())) {
        load.replaceAllUsesWith(value);
        load.erase();
      }
    } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
      visitStore(store, state);
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      visitIf(branch, state);
    } else if (op.getNumRegions() != 0) {
      for (Value scalar : scalarsStoredIn(&op))
        state.erase(scalar);
      for (Region &region : op.getRegions()) {
        State inner = state;
        visit(region.front(), inner);
      }
    }
  }
}

void Forwarder::visitStore(memref::StoreOp store, State &state) {
  Value scalar = store.getMemRef();
  Value value = store.getValue();
  if (!isScalar(scalar))
    return;
  state[scalar] = !onlyRepeatable || isRepeatable(value) ? value : nullptr;
  // The value may become a parameter, which then has the variable's name.
  Operation *source = value.getDefiningOp();
  Attribute name = scalar.getDefiningOp()->getAttr(attr::name);
  if (onlyRepeatable && name && source && isMemoryEffectFree(source) &&
      !source->hasAttr(attr::name))
    source->setAttr(attr::name, name);
}

void Forwarder::visitIf(scf::IfOp branch, State &state) {
  State taken = state;
  State skipped = state;
  visit(*branch.thenBlock(), taken);
  if (branch.elseBlock())
    visit(*branch.elseBlock(), skipped);
  for (Value scalar : scalarsStoredIn(branch))
    state[scalar] = merge(branch, taken.lookup(scalar), skipped.lookup(scalar));
}

/// Copies the part of the computation of `value` that lies inside `branch`.
static Value copyOut(OpBuilder &builder, scf::IfOp branch, Value value, IRMapping &copies) {
  Operation *op = value.getDefiningOp();
  if (op && branch->isProperAncestor(op) && !copies.contains(value)) {
    for (Value input : inputsOf(op))
      copyOut(builder, branch, input, copies);
    builder.clone(*op, copies);
  }
  return copies.lookupOrDefault(value);
}

/// The choice is an `scf.if` of its own, so that it can be repeated without the branch's effects.
Value Forwarder::merge(scf::IfOp branch, Value ifTrue, Value ifFalse) {
  if (!ifTrue || !ifFalse || !isRepeatable(branch.getCondition()) || !isRepeatable(ifTrue) ||
      !isRepeatable(ifFalse))
    return nullptr;
  if (ifTrue == ifFalse)
    return ifTrue;
  OpBuilder builder(branch->getNextNode());
  auto yield = [&](Value value) {
    return [=](OpBuilder &inner, Location loc) {
      IRMapping copies;
      scf::YieldOp::create(inner, loc, copyOut(inner, branch, value, copies));
    };
  };
  return scf::IfOp::create(builder, branch.getLoc(), branch.getCondition(), yield(ifTrue),
                           yield(ifFalse))
      .getResult(0);
}

void forwardRepeatableValues(func::FuncOp function) {
  Forwarder::State state;
  Forwarder(true).visit(function.front(), state);
  removeDeadCode(function);
}

void forwardAllValues(Block &statement) {
  Forwarder::State state;
  Forwarder(false).visit(statement, state);
}

/// Whether every path through `op` assigns `scalar` before it can be read.
static bool kills(Operation *op, Value scalar) {
  if (auto store = dyn_cast<memref::StoreOp>(op))
    return store.getMemRef() == scalar;
  auto killsIn = [&](Region &region) {
    for (Operation &inner : region.getOps()) {
      if (kills(&inner, scalar))
        return true;
      if (llvm::any_of(scalar.getUsers(), [&](Operation *user) {
            return isa<memref::LoadOp>(user) && inner.isAncestor(user);
          }))
        break;
    }
    return false;
  };
  return isa<scf::IfOp>(op) && llvm::all_of(op->getRegions(), killsIn);
}

void exposeKills(func::FuncOp function) {
  function.walk<WalkOrder::PreOrder>([](scf::IfOp branch) {
    for (Value scalar : scalarsStoredIn(branch)) {
      if (!kills(branch, scalar))
        continue;
      OpBuilder builder(branch);
      Type type = cast<MemRefType>(scalar.getType()).getElementType();
      memref::StoreOp::create(builder, branch.getLoc(), createZero(builder, branch.getLoc(), type),
                              scalar);
    }
  });
}

} // namespace gpuopt::raising
