// Each thread collects its share in registers. After the region the threads combine their
// shares, and one of them passes the result on.

#include "Collector.h"

#include "Partials.h"
#include "Stage/Copies.h"
#include "gpuopt/Analysis/AccessAttributes.h"
#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Plan/BoundSites.h"
#include "gpuopt/Plan/Constraints.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Polyhedral/Effort.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt {
namespace {

/// Combines `tuple` among a group of threads. Complex numbers travel as their parts.
Tuple combineAmongThreads(OpBuilder &builder, Location loc, const Combiner &combiner,
                          const Tuple &tuple, int64_t stride, int64_t size) {
  assert(stride > 0 && size > 0 && !tuple.empty());
  auto complex = dyn_cast<ComplexType>(tuple.front().getType());
  auto split = [&](const Tuple &whole) -> Tuple {
    if (!complex)
      return whole;
    return {complex::ReOp::create(builder, loc, whole.front()),
            complex::ImOp::create(builder, loc, whole.front())};
  };
  auto join = [&](ValueRange parts) -> Tuple {
    if (!complex)
      return parts;
    return {complex::CreateOp::create(builder, loc, complex, parts[0], parts[1])};
  };
  Tuple members = split(tuple);
  auto op = CombineOp::create(builder, loc, ValueRange(members).getTypes(), members, stride, size);
  Block *body = builder.createBlock(&op.getCombiner());
  for (Value member : llvm::concat<Value>(members, members))
    body->addArgument(member.getType(), loc);
  Tuple left = join(body->getArguments().take_front(members.size()));
  Tuple right = join(body->getArguments().take_back(members.size()));
  CombinedOp::create(builder, loc, split(combiner.combine(builder, loc, left, right)));
  builder.setInsertionPointAfter(op);
  return join(op.getResults());
}

/// A linear superset of few pieces. A hull is the last resort, since it may be much larger.
isl::set withPlainShape(const isl::set &set) {
  constexpr unsigned fewPieces = 4;
  isl::set linear = poly::withoutDivisions(set).coalesce();
  if (linear.n_basic_set() <= fewPieces)
    return linear;
  isl::set hull = hullOf(linear);
  if (isl_set_is_bounded(hull.get()) == isl_bool_true)
    return hull;
  return poly::ifQuick([&] { return isl::set(linear.polyhedral_hull()); }).value_or(linear);
}

class Collector {
public:
  Collector(const KernelShape &shape, Reduction &reduction, Delivery &delivery)
      : shape(shape), reduction(reduction), layout(*reduction.layout), delivery(delivery),
        combiner(delivery.combiner), loc(reduction.permit.getOrigin()),
        array(reduction.updates.front().array), builder(reduction.region) {}

  /// In a finishing kernel, `part` is the tuple that the update stands for.
  LogicalResult run(const Tuple &part = {}) {
    findCells();
    logDecision(loc, "each thread collects {0} elements of '{1}', and {2}", layout.size(),
                arrayName(array),
                reduction.isDeferred() ? "a second kernel combines the blocks' results"
                : reduction.isAtomic() ? "the results meet by atomics"
                                       : "the block passes its result on");
    for (auto [member, type] : llvm::enumerate(combiner.getTypes()))
      share.push_back(
          shape.addBuffer(loc, nameOf(member, "_share"), Memory::registers, layout.shape(), type));
    for (size_t at : llvm::seq(layout.accesses.size()))
      layout.redirect(at, share.front());
    if (reduction.isSearch)
      combiner.getSearch()->collect(share, layout.accesses.front().subscripts());
    else if (!combiner.isPlain())
      for (const Access &update : layout.accesses)
        if (!update.writes)
          collectTuple(update, part);

    isl::set fillings = poly::prefix(cells, layout.lifetime.depth);
    isl::set all = layout.allCells(isAcrossThreads() ? shape.forAllThreads(fillings) : fillings);
    visit(all, "start this thread's share of ",
          [&] { storeShare(combiner.identity(builder, loc)); });
    builder.setInsertionPointAfter(reduction.region);
    if (isAcrossThreads())
      visit(all, "combine the threads' shares of ", [&] { combine(); });

    for (unsigned dim : layout.lifetime.spanned)
      cells = confine(cells, dim, 1);
    if (reduction.isDeferred())
      return leaveInTable();
    visit(cells, "pass the result on to ", [&] { updateArray(); });
    return success();
  }

private:
  bool isAcrossThreads() const { return !layout.lifetime.spanned.empty(); }
  Tuple loadShare() { return loadTuple(builder, loc, share, layout.position()); }
  void storeShare(const Tuple &tuple) { storeTuple(builder, loc, tuple, share, layout.position()); }
  std::string nameOf(size_t member, StringRef suffix) const {
    std::string role = combiner.getSearch() ? "_" + std::to_string(member) : "_seen";
    return (arrayName(array) + (member == 0 ? "" : role) + suffix).str();
  }

  void findCells() {
    isl::set exact = isl::set::empty(layout.cellSpace());
    for (auto [at, update] : llvm::enumerate(layout.accesses)) {
      exact = exact.unite(layout.footprint(at));
      isUncertain |= update.conditional;
    }
    cells = withBoundsKnownAt(shape, reduction.region, isAcrossThreads(), exact).coalesce();
    isUncertain = !array.getDefiningOp<TemporaryOp>() && (isUncertain || !cells.is_subset(exact));
  }

  /// Replaces an update, which has been pointed at the share, by one of the whole tuple.
  void collectTuple(const Access &update, const Tuple &part) {
    auto old = cast<LoadOp>(update.op);
    isl::pw_multi_aff position = update.subscripts();
    OpBuilder inside(old);
    Tuple start = loadTuple(inside, old.getLoc(), share, position);
    auto [tuple, store] = combiner.collect(old, start);
    inside.setInsertionPoint(store);
    if (!part.empty())
      tuple = combiner.combine(inside, loc, tuple, part);
    storeTuple(inside, store.getLoc(), tuple, share, position);
    for (Value buffer : share)
      for (Operation *access : buffer.getUsers())
        if (access->getBlock() == store->getBlock() && store.getConditional())
          makeConditional(access);
    store.erase();
    old.erase();
  }

  void visit(const isl::set &which, StringRef text, function_ref<void()> fill) {
    OpBuilder::InsertionGuard guard(builder);
    addThreadVisit(builder, loc, layout, which, text + arrayName(array));
    fill();
  }

  void combine() {
    Tuple tuple = loadShare();
    ArrayRef<unsigned> dims = layout.lifetime.spanned;
    while (!dims.empty()) {
      int64_t stride = shape.threadStride(dims.back());
      int64_t size = 1;
      for (; !dims.empty() && shape.threadStride(dims.back()) == stride * size;
           dims = dims.drop_back())
        size *= shape.threadExtent(dims.back());
      tuple = combineAmongThreads(builder, loc, combiner, tuple, stride, size);
    }
    storeShare(tuple);
  }

  void updateArray() {
    Tuple tuple = loadShare();
    if (Search *search = combiner.getSearch())
      return search->deliver(builder, loc, layout.element(), tuple);
    // An element that data kept every update away from may lie outside the array.
    if (isUncertain)
      builder.setInsertionPointToStart(
          scf::IfOp::create(builder, loc, combiner.hasTerms(builder, loc, tuple)).thenBlock());
    if (reduction.isAtomic()) {
      StoreOp store = addStore(builder, loc, tuple.front(), array, layout.element());
      store.setConditional(isUncertain);
      delivery.makeAtomic(store, tuple);
      return;
    }
    addUpdate(builder, loc, plainMark(), array, layout.element(), isUncertain,
              [&](Value old) { return delivery.next(builder, loc, layout.element(), old, tuple); });
  }

  UpdateAttr plainMark() const { return combiner.isPlain() ? combiner.getUpdate() : nullptr; }

  LogicalResult leaveInTable() {
    auto nest = shape.kernel->getParentOfType<NestOp>();
    isl::space space = layout.cellSpace();
    SmallVector<isl::pw_aff> dims = leadingDims(space, shape.hostDepth);
    for (unsigned dim : reduction.blockDims)
      dims.push_back(poly::dimension(space, dim));
    dims.append(poly::results(layout.element()));
    isl::map entryOf = poly::tuple(space, dims).as_map().intersect_domain(cells);
    isl::set entries = withoutBounds(nest, entryOf.range()).coalesce();
    // Entries that stay empty are harmless, and spare the other kernels many divisions.
    bool isWidened = poly::mostDivisions(entries) * entries.n_basic_set() > 2;
    if (isWidened)
      entries = withPlainShape(entries);
    if (reduction.isObserved || isl_set_is_bounded(entries.get()) != isl_bool_true)
      return emitError(loc, "the blocks' results for '")
             << arrayName(array) << "' cannot wait for a second kernel, since this one "
             << (reduction.isObserved ? "uses them" : "does not know how many there are")
             << (combiner.getSearch() ? "; " : "; use reduce(..., {combine=\"atomic\"}), or ")
             << "map the loop to threads only";

    Tuple table;
    for (auto [member, type] : llvm::enumerate(combiner.getTypes()))
      table.push_back(
          addTemporary(nest, loc, nameOf(member, "_parts"), dims.size() - shape.hostDepth, type));
    // The table has entries for all lengths that might be loaded.
    bool isFilled = !isWidened && withoutBounds(nest, cells).is_subset(cells);
    bool mayLackTerms = isUncertain || (!isFilled && !array.getDefiningOp<TemporaryOp>());
    Partials partials{array, combiner, mayLackTerms,
                      table, entries,  static_cast<unsigned>(reduction.blockDims.size())};
    isl::pw_multi_aff entry = poly::tuple(space, ArrayRef(dims).drop_front(shape.hostDepth));
    bool isWrittenOnce = isFilled && entryOf.is_injective();
    visit(cells, "leave this block's part of ", [&] {
      Tuple part = loadShare();
      if (!isWrittenOnce)
        part = combiner.combine(builder, loc, loadTuple(builder, loc, table, entry), part);
      storeTuple(builder, loc, part, table, entry);
    });
    if (!isWrittenOnce && failed(addClearingKernel(shape, loc, partials)))
      return failure();
    FailureOr<Finish> finish = addFinishingKernel(shape, loc, partials);
    if (failed(finish))
      return failure();

    KernelShape finishing(finish->update->getParentOfType<KernelOp>());
    // A plain update that has terms, and that no threads share, is right as it stands.
    if (combiner.isPlain() && !mayLackTerms && findReductions(finishing).empty())
      return success();
    Reduction last = reductionOf(finishing, Access(finish->update));
    return Collector(finishing, last, delivery).run(finish->part);
  }

  const KernelShape &shape;
  Reduction &reduction;
  Layout &layout;
  Delivery &delivery;
  const Combiner &combiner;
  Location loc;
  Value array;
  OpBuilder builder;
  Tuple share;
  isl::set cells;
  bool isUncertain = false;
};

} // namespace

LogicalResult collectInRegisters(const KernelShape &shape, Reduction &reduction,
                                 Delivery &delivery) {
  assert(reduction.layout);
  return Collector(shape, reduction, delivery).run();
}

} // namespace gpuopt
