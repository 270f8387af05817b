#include "Cleanup.h"

#include "gpuopt/Dialect/NestOps.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace gpuopt::raising {

static bool isDeadStore(Operation *op) {
  auto isStore = llvm::IsaPred<memref::StoreOp, StoreOp>;
  if (!isStore(op))
    return false;
  Value variable = op->getOperand(1);
  return isa_and_nonnull<memref::AllocaOp, TemporaryOp>(variable.getDefiningOp()) &&
         llvm::all_of(variable.getUsers(), isStore);
}

void removeDeadCode(Operation *root) {
  for (bool changed = true; changed;) {
    changed = false;
    root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
      if (op != root && (isOpTriviallyDead(op) || isDeadStore(op))) {
        op->erase();
        changed = true;
      }
    });
  }
}

Operation *replaceBySelect(Operation *op) {
  auto branch = dyn_cast<scf::IfOp>(op);
  if (!branch || branch.getNumResults() != 1 || !llvm::hasSingleElement(*branch.thenBlock()) ||
      !llvm::hasSingleElement(*branch.elseBlock()))
    return op;
  OpBuilder builder(op);
  Operation *select =
      arith::SelectOp::create(builder, op->getLoc(), branch.getCondition(),
                              branch.thenYield().getOperand(0), branch.elseYield().getOperand(0));
  op->replaceAllUsesWith(select);
  op->erase();
  return select;
}

bool computesSame(Operation *first, Operation *second) {
  return first->getName() == second->getName() &&
         llvm::equal(first->getOperands(), second->getOperands()) &&
         OperationEquivalence::isEquivalentTo(first, second, OperationEquivalence::exactValueMatch,
                                              nullptr, OperationEquivalence::IgnoreLocations);
}

void dropOverflowFlags(Operation *op) {
  if (auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr(
        flags.getIntegerOverflowAttrName(),
        arith::IntegerOverflowFlagsAttr::get(op->getContext(), arith::IntegerOverflowFlags::none));
}

Value castIndex(OpBuilder &builder, Value value, Type type) {
  if (value.getType() == type)
    return value;
  return builder.createOrFold<arith::IndexCastOp>(value.getLoc(), type, value);
}

} // namespace gpuopt::raising
