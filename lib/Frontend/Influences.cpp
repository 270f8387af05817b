// What the subscripts and limits of a lowered function are computed from. Local variables are
// followed to all of their assignments.

#include "Influences.h"

#include "gpuopt/Dialect/ProgramOps.h"

#include "gpuopt/Support/Walks.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt::frontend {
namespace {

struct Influences {
  Influences(const Prologue &prologue, Value value);

  /// A value that is loaded on entry; one that scales a counter or steps a variable; an array.
  bool hasEntryValue = false, hasEntryStride = false, hasData = false;
};

} // namespace

/// Whether `store` runs many times in the life of its variable, and adds to what it holds.
static bool steps(memref::StoreOp store) {
  auto loop = store->getParentOfType<LoopLikeOpInterface>();
  return loop && loop.isDefinedOutsideOfLoop(store.getMemRef()) &&
         llvm::any_of(store.getMemRef().getUsers(), [&](Operation *user) {
           return isa<memref::LoadOp>(user) && user->getBlock() == store->getBlock() &&
                  user->isBeforeInBlock(store);
         });
}

Influences::Influences(const Prologue &prologue, Value value) {
  // With whether the value acts as a stride.
  llvm::SetVector<std::pair<Value, unsigned>> found;
  found.insert({value, false});
  for (size_t at = 0; at < found.size(); ++at) {
    auto [next, isStride] = found[at];
    Operation *op = next.getDefiningOp();
    if (scf::ForOp loop = scf::getForInductionVarOwner(next)) {
      found.insert({loop.getLowerBound(), isStride});
    } else if (!op) {
      hasEntryValue |= prologue.is(Evaluation::loaded, next);
      hasEntryStride |= prologue.is(Evaluation::loaded, next) && isStride;
    } else if (auto load = dyn_cast<memref::LoadOp>(op)) {
      bool isLocal = load.getMemRef().getDefiningOp<memref::AllocaOp>();
      hasData |= !isLocal;
      for (Operation *user : load.getMemRef().getUsers())
        if (auto store = dyn_cast<memref::StoreOp>(user); store && isLocal)
          found.insert({store.getValue(), isStride || steps(store)});
    } else {
      bool scales = isa<arith::MulIOp>(op) && llvm::none_of(op->getOperands(), constantOf);
      for (Value operand : op->getOperands())
        found.insert({operand, isStride || scales});
      for (mlir::Region &region : op->getRegions())
        found.insert(
            {region.front().getTerminator()->getOperand(cast<OpResult>(next).getResultNumber()),
             isStride});
    }
  }
}

bool gainsByEntryValues(const Prologue &prologue) {
  auto isLoaded = [&](Value value) {
    Influences influences(prologue, value);
    return influences.hasEntryValue && !influences.hasData;
  };
  auto hasLoadedLength = [&](scf::ForOp loop) {
    return isLoaded(loop.getLowerBound()) || isLoaded(loop.getUpperBound());
  };
  auto gains = [&](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      // The second dimension of a grid.
      auto outer = loop->getParentOfType<scf::ForOp>();
      return outer && hasLoadedLength(loop) && hasLoadedLength(outer);
    }
    if (isa<memref::AllocaOp>(op))
      return llvm::any_of(op->getOperands(), isLoaded);
    if (!isa<memref::LoadOp, memref::StoreOp>(op) || !op->getParentOfType<scf::ForOp>())
      return false;
    bool writes = isa<memref::StoreOp>(op);
    ValueRange operands = op->getOperands().drop_front(writes ? 1 : 0);
    auto array = operands.front().getDefiningOp<ArrayOp>();
    return array && (llvm::any_of(array.getStrides(), isLoaded) ||
                     llvm::any_of(operands.drop_front(), [&](Value subscript) {
                       Influences influences(prologue, subscript);
                       return !influences.hasData &&
                              (writes ? influences.hasEntryValue : influences.hasEntryStride);
                     }));
  };
  return anyOpOf(prologue.function(), gains);
}

static bool isWritten(ArrayOp array) {
  return llvm::any_of(array.getBase().getUsers(), [&](Operation *user) {
    auto other = dyn_cast<ArrayOp>(user);
    return other &&
           (!array.getField() || !other.getField() || array.getField() == other.getField()) &&
           llvm::any_of(other->getUsers(), llvm::IsaPred<memref::StoreOp>);
  });
}

/// What decides whether, or how often, the regions of `op` run.
static ValueRange controlsOf(Operation *op) {
  auto loop = dyn_cast<scf::WhileOp>(op);
  return loop ? loop.getConditionOp()->getOperands() : op->getOperands();
}

/// An array that the function writes and that one of `values` depends on, or null. Those before
/// `next` are known to depend on none.
static ArrayOp findWrittenInput(llvm::SetVector<Value> &values, size_t &next,
                                Invariants &invariants) {
  while (next < values.size()) {
    Value value = values[next++];
    Operation *op = value.getDefiningOp();
    auto load = dyn_cast_if_present<memref::LoadOp>(op);
    if (scf::ForOp loop = scf::getForInductionVarOwner(value)) {
      values.insert_range(loop->getOperands());
    } else if (op && !load) {
      values.insert_range(op->getOperands());
      for (mlir::Region &region : op->getRegions())
        values.insert_range(region.front().getTerminator()->getOperands());
    }
    if (!load)
      continue;
    values.insert_range(load.getIndices());
    if (auto array = load.getMemRef().getDefiningOp<ArrayOp>()) {
      if (isWritten(array))
        return array;
    } else if (Value stored = invariants.reachingValue(load)) {
      values.insert(stored);
    } else {
      for (Operation *user : load.getMemRef().getUsers()) {
        if (!isa<memref::StoreOp>(user))
          continue;
        values.insert_range(user->getOperands());
        for (; user->getBlock() != load.getMemRef().getParentBlock(); user = user->getParentOp())
          values.insert_range(controlsOf(user->getParentOp()));
      }
    }
  }
  return nullptr;
}

void checkRowsAreKnown(Emitter &b, const Prologue &prologue, Invariants &invariants) {
  llvm::SetVector<Value> values;
  size_t next = 0;
  for (ArrayOp table : prologue.function().getOps<ArrayOp>()) {
    if (!prologue.is(Evaluation::gathered, table.getBase()))
      continue;
    for (Operation *access : table->getUsers()) {
      values.insert_range(access->getOperands().take_back(table.getSizes().size()));
      if (ArrayOp written = findWrittenInput(values, next, invariants)) {
        b.setLoc(access->getLoc());
        b.refuse("which element of the table '" + table.getName() + "' this is depends on '" +
                 written.getName() + "', which the function writes; use one array with a pitch, " +
                 "or pass the subscript as a parameter");
      }
    }
  }
}

} // namespace gpuopt::frontend
