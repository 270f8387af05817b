// The kernels must reach the addresses that the inspector finds, so on the way to those they round
// as the host does. Where that is impossible, they are guarded. Where it would be slow, so would
// the inspector, and the runtime copies up to the accesses' bounds instead.

#include "InspectorSteps.h"

#include "Slice.h"
#include "gpuopt/Dialect/Inspector.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace gpuopt::raising {

/// About as many as hide behind one access to memory.
constexpr size_t mostExactOps = 16;

static bool isReal(Value value) { return isa<FloatType, ComplexType>(value.getType()); }

/// Whether contraction and `fast_math` could change the result.
static bool rounds(Operation *op) {
  return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp, math::SqrtOp>(op);
}

/// Whether the device may give another result, whatever the op's flags.
static bool isDeviceSpecific(Operation *op) {
  if (auto store = dyn_cast<memref::StoreOp>(op)) {
    // It may be a sum that the schedule reorders.
    Operation *value = store.getValue().getDefiningOp();
    for (Operation *loop = op; (loop = loop->getParentOfType<LoopLikeOpInterface>());)
      if (value && rounds(value) && !isIndexedBy(op, loop) &&
          !loop->isAncestor(store.getMemRef().getDefiningOp()))
        return true;
    return false;
  }
  return isa<math::MathDialect, complex::ComplexDialect>(op->getDialect()) &&
         llvm::any_of(op->getOperands(), isReal) &&
         !isa<math::AbsFOp, math::CeilOp, math::CopySignOp, math::FloorOp, math::FmaOp,
              math::IsFiniteOp, math::IsInfOp, math::IsNaNOp, math::IsNormalOp, math::RoundEvenOp,
              math::RoundOp, math::SqrtOp, math::TruncOp, complex::CreateOp, complex::ImOp,
              complex::ReOp>(op);
}

static size_t loopDepthOf(Operation *op) {
  size_t depth = 0;
  while ((op = op->getParentOfType<LoopLikeOpInterface>()))
    ++depth;
  return depth;
}

/// The ops that depend on the scalar arguments alone, and so run on the host in any case.
static DenseSet<Operation *> findHostOps(func::FuncOp inspector) {
  DenseSet<Operation *> found;
  inspector.walk([&](Operation *op) {
    if (op->getNumRegions() == 0 && isMemoryEffectFree(op) &&
        llvm::all_of(op->getOperands(), [&](Value operand) {
          return operand.getDefiningOp() ? found.contains(operand.getDefiningOp())
                                         : operand.getParentBlock() == &inspector.front();
        }))
      found.insert(op);
  });
  return found;
}

void reconcileRounding(func::FuncOp function, func::FuncOp inspector, const Groups &groups) {
  DenseSet<Operation *> hostOps = findHostOps(inspector);
  DenseSet<Location> exact;
  UnitAttr mark = UnitAttr::get(function.getContext());
  for (const auto &[pointer, group] : groups) {
    auto slice = llvm::filter_to_vector(backwardSlice(group.ranges),
                                        [&](Operation *op) { return !hostOps.contains(op); });
    auto rounded = llvm::filter_to_vector(slice, rounds);
    auto isRepeated = [&](Operation *op) { return loopDepthOf(op) > group.rank; };
    // Without bounds, nothing tells how much more to copy.
    bool isApproximate = !group.isUnbounded && llvm::any_of(rounded, isRepeated);
    bool isExact = rounded.size() <= mostExactOps && llvm::none_of(rounded, isRepeated);
    if (isApproximate)
      inspector.setArgAttr(pointer, attr::approximate, mark);
    else if (!isExact || llvm::any_of(slice, isDeviceSpecific))
      inspector.setArgAttr(pointer, attr::guarded, mark);
    if (isExact)
      exact.insert_range(llvm::map_range(rounded, std::mem_fn(&Operation::getLoc)));
  }
  function.walk([&](Operation *op) {
    if (rounds(op) && op->getParentOp() != function && exact.contains(op->getLoc()))
      op->setAttr(attr::exact, mark);
  });
}

} // namespace gpuopt::raising
