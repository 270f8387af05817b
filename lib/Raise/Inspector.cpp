// Makes the inspector of the inspector-executor scheme. Each uncertain access of the sequential
// function gets a `gpuopt.range` for its own bytes, and the function is sliced down to those. The
// host runs what is left, which reads nothing that the C does not read, to learn the real extents.

#include "Inspector.h"

#include "Cleanup.h"
#include "Scalars.h"
#include "Slice.h"
#include "gpuopt/Dialect/Inspector.h"
#include "gpuopt/Dialect/KernelOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace gpuopt::raising {

/// The array of a load or a store, if an argument points to it.
static ArrayOp arrayOf(Operation *op) {
  if (!isa<memref::LoadOp, memref::StoreOp>(op))
    return nullptr;
  auto array = op->getOperand(isa<memref::StoreOp>(op) ? 1 : 0).getDefiningOp<ArrayOp>();
  return array && isa<BlockArgument>(array.getBase()) ? array : nullptr;
}

static Value emitOffset(ImplicitLocOpBuilder &b, Operation *access) {
  ArrayOp array = arrayOf(access);
  Value offset = array.getOffset();
  for (auto [subscript, stride] :
       llvm::zip(access->getOperands().take_back(array.getStrides().size()), array.getStrides()))
    offset =
        b.createOrFold<arith::AddIOp>(b.createOrFold<arith::MulIOp>(subscript, stride), offset);
  return offset;
}

namespace {
/// The uncertain accesses through one pointer.
struct Group {
  SmallVector<Operation *> ranges;
  bool isUnbounded = false;
  size_t rank = 0;
};
using Groups = llvm::MapVector<unsigned, Group>;
} // namespace

/// Accesses are recognised by their locations. Where several share one, all are inspected.
static Groups addRanges(func::FuncOp inspector, ArrayRef<UncertainAccess> accesses) {
  Groups groups;
  DenseSet<std::tuple<Location, unsigned, unsigned>> wanted;
  for (const UncertainAccess &access : accesses) {
    wanted.insert({access.loc, access.pointer, access.writes});
    Group &group = groups[access.pointer];
    group.isUnbounded |= access.isUnbounded;
    group.rank = std::max(group.rank, access.rank);
  }
  inspector.walk([&](Operation *op) {
    ArrayOp array = arrayOf(op);
    unsigned pointer = array ? cast<BlockArgument>(array.getBase()).getArgNumber() : 0;
    bool writes = isa<memref::StoreOp>(op);
    if (!array || !wanted.contains({op->getLoc(), pointer, writes}))
      return;
    ImplicitLocOpBuilder b(op->getLoc(), op);
    Value begin = emitOffset(b, op);
    Value end = arith::AddIOp::create(
        b, begin, arith::ConstantIndexOp::create(b, byteSize(array.getType().getElementType())));
    groups[pointer].ranges.push_back(
        RangeOp::create(b, Certainty::certain, writes ? Direction::write : Direction::read,
                        array.getBase(), begin, end, arith::ConstantIntOp::create(b, 1, 1)));
  });
  return groups;
}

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

/// The kernels must reach the addresses that the inspector finds, so they round as the host does.
/// That would slow arithmetic that runs many times for each element, which is therefore left alone
/// if the accesses have bounds. The pointer then counts as approximate.
static void reconcileRounding(func::FuncOp function, func::FuncOp inspector, const Groups &groups) {
  DenseSet<Operation *> hostOps = findHostOps(inspector);
  DenseSet<Location> exact;
  for (const auto &[pointer, group] : groups) {
    auto slice = llvm::filter_to_vector(backwardSlice(group.ranges),
                                        [&](Operation *op) { return !hostOps.contains(op); });
    auto rounded = llvm::filter_to_vector(slice, rounds);
    bool isFree = !group.isUnbounded && llvm::any_of(rounded, [&](Operation *op) {
      return loopDepthOf(op) > group.rank;
    });
    if (isFree || llvm::any_of(slice, isDeviceSpecific))
      inspector.setArgAttr(pointer, attr::approximate, UnitAttr::get(function.getContext()));
    if (!isFree)
      exact.insert_range(llvm::map_range(rounded, std::mem_fn(&Operation::getLoc)));
  }
  function.walk([&](Operation *op) {
    if (rounds(op) && op->getParentOp() != function && exact.contains(op->getLoc()))
      op->setAttr(attr::exact, UnitAttr::get(op->getContext()));
  });
}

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
    auto store = dyn_cast<memref::StoreOp>(op);
    if (store && loop.isDefinedOutsideOfLoop(store.getMemRef()))
      return WalkResult::interrupt();
    if (isa<RangeOp>(op) ||
        llvm::none_of(op->getOperands(), [&](Value operand) { return varying.contains(operand); }))
      return WalkResult::advance();
    if (!isAffineIn(op, varying, loop.getInductionVar()))
      return WalkResult::interrupt();
    varying.insert(op->getResult(0));
    return WalkResult::advance();
  });
  return !walked.wasInterrupted() && loop.getNumResults() == 0;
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

static void flattenAccesses(func::FuncOp inspector) {
  inspector.walk([](Operation *op) {
    ArrayOp array = arrayOf(op);
    if (!array)
      return;
    ImplicitLocOpBuilder b(op->getLoc(), op);
    Value offset = emitOffset(b, op);
    if (isa<memref::StoreOp>(op))
      WriteOp::create(b, op->getOperand(0), array.getBase(), offset, 1);
    else
      op->replaceAllUsesWith(
          ReadOp::create(b, op->getResult(0).getType(), array.getBase(), offset, 1));
    op->erase();
  });
}

/// A test and the subscript that it guards must be one value for the host to relate them.
static void simplify(func::FuncOp inspector) {
  inspector.walk([](scf::IfOp branch) { replaceBySelect(branch); });
  IRRewriter rewriter(inspector.getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, inspector);
  removeDeadCode(inspector);
}

void addInspector(func::FuncOp function, OwningOpRef<func::FuncOp> sequential,
                  ArrayRef<UncertainAccess> accesses) {
  if (accesses.empty())
    return;
  OpBuilder builder(function);
  builder.setInsertionPointAfter(function);
  auto module = ModuleOp::create(builder, function.getLoc(), inspectorModuleName(function));
  func::FuncOp inspector = sequential.release();
  module.push_back(inspector);
  inspector->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  inspector.removeArgAttrsAttr();

  Groups groups = addRanges(inspector, accesses);
  forwardAllValues(inspector.front());
  reconcileRounding(function, inspector, groups);
  SmallVector<Operation *> ranges;
  for (const Group &group : llvm::make_second_range(groups))
    llvm::append_range(ranges, group.ranges);
  keepOnly(inspector, backwardSlice(ranges));
  removeDeadCode(inspector);
  inspector.walk([](scf::ForOp loop) {
    if (needsOnlyEnds(loop))
      skipToLastIteration(loop);
  });
  flattenAccesses(inspector);
  simplify(inspector);

  builder.setInsertionPoint(inspector);
  inspector.walk([&](memref::GetGlobalOp use) {
    if (!module.lookupSymbol(use.getName()))
      builder.clone(*SymbolTable::lookupNearestSymbolFrom(function, use.getNameAttr()));
  });
}

} // namespace gpuopt::raising
