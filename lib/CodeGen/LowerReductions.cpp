#include "BoundSites.h"
#include "Copies.h"
#include "IndexSpace.h"
#include "Partials.h"
#include "Reductions.h"
#include "Steps.h"
#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Dialect/Operators.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt {
namespace {

/// With the identity in place of the old value, a store's operand is what it adds.
void makeAtomic(const Reduction &reduction) {
  for (const Access &update : reduction.updates) {
    if (update.writes) {
      cast<StoreOp>(update.op).setAtomic(true);
      continue;
    }
    OpBuilder builder(update.op);
    update.op->getResult(0).replaceAllUsesWith(
        createIdentity(builder, update.op->getLoc(), reduction.kind, elementTypeOf(update.array)));
    update.op->erase();
  }
}

Value differs(OpBuilder &builder, Location loc, Value left, Value right) {
  if (isa<ComplexType>(left.getType()))
    return complex::NotEqualOp::create(builder, loc, left, right);
  if (isa<FloatType>(left.getType()))
    return arith::CmpFOp::create(builder, loc, arith::CmpFPredicate::UNE, left, right);
  return arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::ne, left, right);
}

/// Each thread collects its share in registers. After the region the threads combine their
/// shares, and one of them passes the result on.
class Collector {
public:
  Collector(const KernelShape &shape, Reduction &reduction, Layout &layout)
      : shape(shape), reduction(reduction), layout(layout), loc(reduction.permit.getOrigin()),
        array(reduction.updates.front().array), builder(reduction.region) {}

  LogicalResult run() {
    findCells();
    share = shape.addBuffer(loc, (arrayName(array) + "_share").str(), Memory::registers,
                            layout.shape(), elementTypeOf(array));
    for (size_t at : llvm::seq(layout.accesses.size()))
      layout.redirect(at, share);

    isl::set fillings = poly::prefix(cells, layout.lifetime.depth);
    isl::set all = layout.allCells(isAcrossThreads() ? shape.forAllThreads(fillings) : fillings);
    visit(all, "start this thread's share of ",
          [&] { addStore(builder, loc, identity(), share, layout.position()); });
    builder.setInsertionPointAfter(reduction.region);
    if (isAcrossThreads())
      visit(all, "combine the threads' shares of ", [&] { combine(); });

    for (unsigned dim : layout.lifetime.spanned)
      cells = confine(cells, dim, 1);
    if (reduction.blockDims.empty() || reduction.permit.getCombining() == Combining::atomic) {
      visit(cells, "pass the result on to ", [&] { updateArray(); });
      return success();
    }
    return leaveInTable();
  }

private:
  bool isAcrossThreads() const { return !layout.lifetime.spanned.empty(); }
  Value identity() { return createIdentity(builder, loc, reduction.kind, elementTypeOf(array)); }
  Value loadShare() { return addLoad(builder, loc, share, layout.position()); }

  void findCells() {
    isl::set exact = isl::set::empty(layout.cellSpace());
    for (auto [at, update] : llvm::enumerate(layout.accesses)) {
      exact = exact.unite(layout.footprint(at));
      isUncertain |= update.conditional;
    }
    cells = withBoundsKnownAt(shape, reduction.region, isAcrossThreads(), exact).coalesce();
    isUncertain = !array.getDefiningOp<TemporaryOp>() && (isUncertain || !cells.is_subset(exact));
  }

  void visit(const isl::set &which, StringRef text, function_ref<void()> fill) {
    OpBuilder::InsertionGuard guard(builder);
    addThreadVisit(builder, loc, layout, which, text + arrayName(array));
    fill();
  }

  void combine() {
    Value value = loadShare();
    ArrayRef<unsigned> dims = layout.lifetime.spanned;
    while (!dims.empty()) {
      int64_t stride = shape.threadStride(dims.back());
      int64_t size = 1;
      for (; !dims.empty() && shape.threadStride(dims.back()) == stride * size;
           dims = dims.drop_back())
        size *= shape.threadExtent(dims.back());
      value = CombineOp::create(builder, loc, value.getType(), reduction.kind, value, stride, size);
    }
    addStore(builder, loc, value, share, layout.position());
  }

  void updateArray() {
    Value value = loadShare();
    // An element that data kept every update away from may lie outside the array.
    if (isUncertain)
      builder.setInsertionPointToStart(
          scf::IfOp::create(builder, loc, differs(builder, loc, value, identity())).thenBlock());
    if (reduction.blockDims.empty()) {
      addUpdate(builder, loc, reduction.kind, value, array, layout.element(), isUncertain);
      return;
    }
    StoreOp store = addStore(builder, loc, value, array, layout.element());
    store.setUpdate(reduction.kind);
    store.setAtomic(true);
    store.setConditional(isUncertain);
  }

  LogicalResult leaveInTable() {
    auto nest = shape.kernel->getParentOfType<NestOp>();
    isl::space space = layout.cellSpace();
    SmallVector<isl::pw_aff> dims = leadingDims(space, shape.hostDepth);
    for (unsigned dim : reduction.blockDims)
      dims.push_back(poly::dimension(space, dim));
    dims.append(poly::results(layout.element()));
    isl::map entryOf = poly::tuple(space, dims).as_map().intersect_domain(cells);
    isl::set entries = withoutBounds(nest, entryOf.range()).coalesce();
    if (reduction.isObserved || isl_set_is_bounded(entries.get()) != isl_bool_true)
      return emitError(loc, "the blocks' results for '")
             << arrayName(array) << "' cannot wait for a second kernel, since this one "
             << (reduction.isObserved ? "uses them" : "does not know how many there are")
             << "; use reduce(..., {combine=\"atomic\"}), or map the loop to threads only";

    OpBuilder prologue(nest);
    auto type =
        MemRefType::get(SmallVector<int64_t>(dims.size() - shape.hostDepth, ShapedType::kDynamic),
                        elementTypeOf(array));
    Value table =
        TemporaryOp::create(prologue, loc, type, (arrayName(array) + "_parts").str(), ValueRange());
    Partials partials{array, reduction.kind, isUncertain,
                      table, entries,        static_cast<unsigned>(reduction.blockDims.size())};
    isl::pw_multi_aff entry = poly::tuple(space, ArrayRef(dims).drop_front(shape.hostDepth));
    bool isWrittenOnce = entryOf.is_injective() && withoutBounds(nest, cells).is_subset(cells);
    visit(cells, "leave this block's part of ", [&] {
      if (isWrittenOnce)
        addStore(builder, loc, loadShare(), table, entry);
      else
        addUpdate(builder, loc, reduction.kind, loadShare(), table, entry, false);
    });
    if (!isWrittenOnce && failed(addClearingKernel(shape, loc, partials)))
      return failure();
    return addFinishingKernel(shape, loc, partials);
  }

  const KernelShape &shape;
  Reduction &reduction;
  Layout &layout;
  Location loc;
  Value array;
  OpBuilder builder;
  Value share;
  isl::set cells;
  bool isUncertain = false;
};

LogicalResult lower(const KernelShape &shape, Reduction &reduction) {
  if (reduction.layout)
    return Collector(shape, reduction, *reduction.layout).run();
  if (reduction.permit.getCombining() != Combining::atomic)
    return emitError(reduction.permit.getOrigin(), "the threads cannot collect their updates of '")
           << arrayName(reduction.updates.front().array)
           << "' in registers, since the elements are too many or depend on data; use "
           << "reduce(..., {combine=\"atomic\"})";
  makeAtomic(reduction);
  return success();
}

} // namespace

LogicalResult lowerReductions(NestOp nest) {
  DenseSet<Operation *> done;
  // Finishing kernels reduce too, so they are visited in a second round.
  for (bool isNew = true; std::exchange(isNew, false);) {
    for (KernelOp kernel : kernelsIn(nest)) {
      if (!done.insert(kernel).second)
        continue;
      isNew = true;
      KernelShape shape(kernel);
      for (Reduction &reduction : findReductions(shape))
        if (failed(lower(shape, reduction)))
          return failure();
    }
  }
  return success();
}

} // namespace gpuopt
