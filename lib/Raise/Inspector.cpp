// Makes the inspector of the inspector-executor scheme. Each uncertain access of the sequential
// function gets a `gpuopt.range` for its own bytes, and the function is sliced down to those. The
// host runs what is left, which reads nothing that the C does not read, to learn the real extents.

#include "Inspector.h"

#include "Cleanup.h"
#include "ForwardScalars.h"
#include "InspectorSteps.h"
#include "Slice.h"
#include "gpuopt/Dialect/Inspector.h"
#include "gpuopt/Dialect/KernelOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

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

func::FuncOp placeBeside(func::FuncOp function, OwningOpRef<func::FuncOp> slice) {
  auto module = cast_if_present<ModuleOp>(
      SymbolTable::lookupSymbolIn(function->getParentOp(), inspectorModuleName(function)));
  if (!module) {
    OpBuilder builder(function);
    builder.setInsertionPointAfter(function);
    module = ModuleOp::create(builder, function.getLoc(), inspectorModuleName(function));
  }
  module.push_back(*slice);
  return slice.release();
}

void finishSlice(func::FuncOp function, func::FuncOp slice) {
  slice->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  slice.walk([](Operation *op) { op->removeAttr(attr::text); });
  OpBuilder builder(slice);
  slice.walk([&](memref::GetGlobalOp use) {
    if (!SymbolTable::lookupSymbolIn(slice->getParentOp(), use.getName()))
      builder.clone(*SymbolTable::lookupNearestSymbolFrom(function, use.getNameAttr()));
  });
}

void addInspector(func::FuncOp function, OwningOpRef<func::FuncOp> sequential,
                  ArrayRef<UncertainAccess> accesses) {
  if (accesses.empty())
    return;
  func::FuncOp inspector = placeBeside(function, std::move(sequential));
  inspector.removeArgAttrsAttr();

  Groups groups = addRanges(inspector, accesses);
  forwardAllValues(inspector.front());
  reconcileRounding(function, inspector, groups);
  SmallVector<Operation *> ranges;
  for (const Group &group : llvm::make_second_range(groups))
    llvm::append_range(ranges, group.ranges);
  keepOnly(inspector, backwardSlice(ranges));
  removeDeadCode(inspector);
  flattenAccesses(inspector);
  shortenLoops(inspector);
  simplify(inspector);
  finishSlice(function, inspector);
}

} // namespace gpuopt::raising
