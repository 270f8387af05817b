// Shortens the loops of an inspector, which needs only the extremes of its ranges.

#include "InspectorSteps.h"

#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Dialect/Survey.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt::raising {

/// Whether the result is an affine function of those operands that are `varying`.
static bool isAffineIn(Operation *op, const DenseSet<Value> &varying, Value counter) {
  if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    return (op->getResult(0).getType().isIndex() || op->getResult(0).getType().isInteger(64) ||
            cast<arith::ArithIntegerOverflowFlagsInterface>(op).hasNoSignedWrap()) &&
           (!isa<arith::MulIOp>(op) || !varying.contains(op->getOperand(0)) ||
            !varying.contains(op->getOperand(1)));
  if (!isa<arith::IndexCastOp>(op))
    return isa<arith::ExtSIOp>(op);
  Type type = op->getResult(0).getType();
  return type.isIndex() || type.isInteger(64) ||
         (type.isInteger(32) && op->getOperand(0) == counter);
}

/// Whether the counter only moves the ranges along lines, whose ends then hold their extremes.
static bool needsOnlyEnds(scf::ForOp loop) {
  DenseSet<Value> varying{loop.getInductionVar()};
  WalkResult walked = loop.getBody()->walk([&](Operation *op) {
    if (isa<memref::StoreOp, WriteOp>(op) && loop.isDefinedOutsideOfLoop(op->getOperand(1)))
      return WalkResult::interrupt();
    // A survey needs each row of a table, and the ends of its part of that.
    auto touch = dyn_cast<memref::PrefetchOp>(op);
    ValueRange operands =
        touch ? touch.getIndices().take_front(tableRankOf(touch.getMemref())) : op->getOperands();
    if (isa<RangeOp>(op) ||
        llvm::none_of(operands, [&](Value operand) { return varying.contains(operand); }))
      return WalkResult::advance();
    if (!isAffineIn(op, varying, loop.getInductionVar()))
      return WalkResult::interrupt();
    varying.insert(op->getResult(0));
    return WalkResult::advance();
  });
  return !walked.wasInterrupted();
}

static void skipToLastIteration(scf::ForOp loop) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Value step = loop.getStep();
  Value one = arith::ConstantOp::create(b, b.getIntegerAttr(step.getType(), 1));
  Value reach = b.createOrFold<arith::SubIOp>(
      b.createOrFold<arith::SubIOp>(loop.getUpperBound(), loop.getLowerBound()), one);
  reach = b.createOrFold<arith::SubIOp>(reach, b.createOrFold<arith::RemUIOp>(reach, step));
  loop.setStep(arith::MaxUIOp::create(b, reach, step));
}

/// The host can stop a loop early only by what it knows before, such as `count[i]` in
/// `if (k < count[i])`. The ops move under a test that the loop runs, since the C needs them only
/// then.
static void hoistInvariants(scf::ForOp loop) {
  scf::IfOp entered;
  for (Operation &op : llvm::make_early_inc_range(loop.getBody()->without_terminator())) {
    auto read = dyn_cast<ReadOp>(op);
    bool isSteady = read ? llvm::none_of(read.getMemory().getUsers(), llvm::IsaPred<WriteOp>)
                         : isa<RangeOp>(op) || (op.getNumRegions() == 0 && isMemoryEffectFree(&op));
    if (!isSteady || !llvm::all_of(op.getOperands(), [&](Value operand) {
          return loop.isDefinedOutsideOfLoop(operand);
        }))
      continue;
    if (!entered && !isMemoryEffectFree(&op)) {
      ImplicitLocOpBuilder b(loop.getLoc(), loop);
      entered = scf::IfOp::create(
          b, arith::CmpIOp::create(
                 b, loop.getUnsignedCmp() ? arith::CmpIPredicate::ult : arith::CmpIPredicate::slt,
                 loop.getLowerBound(), loop.getUpperBound()));
      loop->moveBefore(entered.thenYield());
    }
    op.moveBefore(loop);
  }
}

void shortenLoops(func::FuncOp inspector) {
  SmallVector<scf::ForOp> loops;
  inspector.walk([&](scf::ForOp loop) {
    if (loop.getNumResults() == 0)
      loops.push_back(loop);
  });
  for (scf::ForOp loop : loops)
    if (needsOnlyEnds(loop))
      skipToLastIteration(loop);
  llvm::for_each(loops, hoistInvariants);
}

} // namespace gpuopt::raising
