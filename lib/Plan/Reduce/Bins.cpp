// Histograms in shared memory. A block collects its updates in bins that start as the identity, and
// afterwards passes on those that have changed, so it touches no element that the C does not.
//
// Where the bins are few, each has a copy for each lane, which avoids all conflicts within a warp.
// Where they may be too many, the first to ask for a line of a small cache keeps it, which is
// likely to be a frequent one. The others go straight to the array.

#include "Bins.h"

#include "BodyEdits.h"
#include "Combiner.h"
#include "gpuopt/Analysis/Collapsed.h"
#include "gpuopt/Dialect/Operators.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Plan/BoundSites.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace gpuopt {
namespace {

/// For the bins of all arrays at one loop, unless the recipe gives a window.
constexpr int64_t defaultBytes = 32 << 10;
constexpr int64_t maxBinCopies = 32;
/// The cache has this many cells of the bins for each of its lines.
constexpr int64_t cellsPerLine = 8;
/// A tag is twice one more than the bin, and its last bit says that the line is taken.
constexpr int64_t maxCachedBin = (1 << 30) - 1;

class Privatizer {
public:
  Privatizer(LoopOp loop, StageAttr stage, ArrayRef<Access> updates)
      : shape(loop->getParentOfType<KernelOp>()), loop(loop), updates(updates),
        array(updates.front().array), update(updates.front().update),
        type(cast<StoreOp>(updates.front().op).getValue().getType()), depth(depthOf(loop)),
        b(stage.getOrigin(), loop->getParentOfType<NestOp>()) {}

  LogicalResult run(int64_t bytes) {
    auto isAlike = [&](const Access &one) {
      return one.update == update && cast<StoreOp>(one.op).getValue().getType() == type;
    };
    if (update.getPredicate() || !llvm::all_of(updates, isAlike) || failed(findDims()))
      return emitError(b.getLoc(), "'")
             << arrayName(array) << "' cannot be collected in shared memory: that needs updates "
             << "of one kind, other than comparisons of reals, and rows of a known size; leave it "
             << "in global memory";
    allocate(bytes);
    isl::set everyone = pointsAround(shape, {loop}, /*isUniform=*/true);
    b.setInsertionPoint(loop);
    clear(everyone);
    b.setInsertionPointAfter(loop);
    flush(everyone);
    for (const Access &access : updates)
      redirect(access);
    return success();
  }

private:
  Value index(int64_t value) { return arith::ConstantIndexOp::create(b, value); }
  Value compare(CmpIPredicate predicate, Value left, Value right) {
    return b.createOrFold<arith::CmpIOp>(predicate, left, right);
  }
  StatementOp statement() { return b.getBlock()->getParent()->getParentOfType<StatementOp>(); }

  /// Null if the dimension has no declared size.
  Value sizeOf(unsigned dim) const {
    if (auto view = array.getDefiningOp<ArrayOp>())
      return dim > 0 || view.getBounded() ? view.getSizes()[dim] : nullptr;
    auto temporary = array.getDefiningOp<TemporaryOp>();
    size_t fromEnd = cast<MemRefType>(array.getType()).getRank() - dim;
    return temporary && fromEnd <= temporary.getSizes().size()
               ? temporary.getSizes().take_back(fromEnd).front()
               : nullptr;
  }

  /// The subscripts that are the same for a whole block stay, and the others number the bins.
  LogicalResult findDims() {
    for (unsigned dim : llvm::seq(cast<MemRefType>(array.getType()).getRank())) {
      isl::set pairs = isl::set::empty(poly::setSpace(depth + 1));
      for (const Access &access : updates) {
        isl::set domain = withoutBounds(loop->getParentOfType<NestOp>(), domainOf(access.owner()));
        SmallVector<isl::pw_aff> parts = leadingDims(domain.space(), depth);
        parts.push_back(access.subscripts().at(static_cast<int>(dim)));
        isl::set own = domain.apply(poly::tuple(domain.space(), parts).as_map());
        pairs =
            pairs.unite(llvm::is_contained(access.indirectDims, dim) ? eliminate(own, depth) : own);
      }
      isl::map subscript = poly::splitAt(eliminate(pairs, shape.threadDims()), depth);
      if (subscript.is_single_valued()) {
        fixed.push_back(poly::simplified(subscript.as_pw_multi_aff().at(0), subscript.domain()));
        continue;
      }
      if (!sizeOf(dim) && !dims.empty())
        return failure();
      fixed.push_back(poly::constant(poly::setSpace(depth), 0));
      dims.push_back(dim);
      sizes.push_back(sizeOf(dim) ? sizeOf(dim) : widestIndex(dim));
    }
    return success(!dims.empty());
  }

  /// How many values a subscript of a narrow unsigned type has, or null.
  Value widestIndex(unsigned dim) {
    int64_t bits = 0;
    for (const Access &access : updates) {
      Value value = indirectAt(access, dim);
      while (value && isa_and_nonnull<arith::IndexCastOp, arith::ExtSIOp>(value.getDefiningOp()))
        value = value.getDefiningOp()->getOperand(0);
      Operation *op = value ? value.getDefiningOp() : nullptr;
      if (!isa_and_nonnull<arith::ExtUIOp, arith::IndexCastUIOp>(op) ||
          byteSize(op->getOperand(0).getType()) > 2)
        return nullptr;
      bits = std::max(bits, 8 * byteSize(op->getOperand(0).getType()));
    }
    return index(int64_t{1} << bits);
  }

  void allocate(int64_t bytes) {
    auto window = array.getDefiningOp()->getAttrOfType<IntegerAttr>(attr::window);
    cells = window ? window.getInt() : std::max<int64_t>(bytes / byteSize(type), 1);
    Value count = sizes.front() ? index(1) : nullptr;
    for (Value size : count ? ArrayRef(sizes) : ArrayRef<Value>())
      count = b.createOrFold<arith::MulIOp>(size, count);
    bins = count ? b.createOrFold<arith::MinUIOp>(count, index(cells)) : index(cells);
    copies = index(1);
    for (int64_t more = 2; more <= std::min(maxBinCopies, shape.threadCount()); more *= 2)
      copies = b.createOrFold<arith::SelectOp>(
          compare(CmpIPredicate::ule, bins, index(cells / more)), index(more), copies);
    std::optional<int64_t> known = count ? getConstantIntValue(count) : std::nullopt;
    if (known && *known <= cells)
      cells = std::max<int64_t>(*known, 1) * *getConstantIntValue(copies);
    else
      lines = static_cast<int64_t>(llvm::bit_ceil(static_cast<uint64_t>(cells / cellsPerLine)));
    logDecision(b.getLoc(), "'{0}' gets {1} cells and a cache of {2} lines", arrayName(array),
                cells, lines);
    std::string name = arrayName(array).str();
    shared = shape.addBuffer(b.getLoc(), name, Memory::shared, cells + lines, type);
    if (lines != 0)
      tags = shape.addBuffer(b.getLoc(), name + "_tags", Memory::shared, lines, b.getI32Type());
  }

  /// Adds a loop in which the threads take the numbers below `count` in turn.
  void visit(const isl::set &everyone, int64_t count, const Twine &text,
             function_ref<void(const isl::aff &)> fill) {
    OpBuilder::InsertionGuard guard(b);
    int64_t turns = llvm::divideCeilSigned(count, shape.threadCount());
    isl::set domain = confine(widen(everyone, depth + 1), depth, turns);
    isl::space space = domain.space();
    isl::aff number =
        poly::dimension(space, depth).scale(shape.threadCount()).add(shape.threadNumber(space));
    addLoop(b, b.getLoc(), "bin.turn", turns);
    addStatement(b, b.getLoc(), domain.intersect(number.lt_set(poly::constant(space, count))),
                 text);
    fill(number);
  }

  Value identity() { return createIdentity(b, b.getLoc(), update.getKind(), type); }

  void clear(const isl::set &everyone) {
    auto fill = [&](Value buffer, int64_t count, function_ref<Value()> value) {
      visit(everyone, count, "clear " + arrayName(buffer) + " in shared memory",
            [&](const isl::aff &cell) {
              addStore(b, b.getLoc(), value(), buffer, isl::pw_multi_aff(isl::pw_aff(cell)));
            });
    };
    fill(shared, cells + lines, [&] { return identity(); });
    if (tags)
      fill(tags, lines, [&] { return createZero(b, b.getLoc(), b.getI32Type()); });
  }

  /// The subscripts of an indirect access to a buffer.
  std::string anywhere() {
    isl::space space = poly::setSpace(depthOf(statement()));
    return poly::print(poly::tuple(space, isl::pw_aff(poly::constant(space, 0))));
  }

  Value read(Value buffer, Value cell) {
    return LoadOp::create(b, elementTypeOf(buffer), buffer, anywhere(), cell, ArrayRef<int64_t>{0},
                          /*conditional=*/true, nullptr);
  }

  Value join(Value buffer, Value cell, UpdateAttr how, Value term, bool needsOld = false) {
    return StoreOp::create(b, needsOld ? term.getType() : Type(), term, buffer, anywhere(), cell,
                           ArrayRef<int64_t>{0}, /*conditional=*/true, how, /*atomic=*/true)
        .getOld();
  }

  void passOn(Value bin, Value term, Value hasChanged) {
    b.setInsertionPointToStart(scf::IfOp::create(b, hasChanged).thenBlock());
    isl::space space = poly::setSpace(depthOf(statement()));
    auto subscripts =
        llvm::map_to_vector(fixed, [&](const isl::pw_aff &one) { return widen(one, space); });
    // The first size is not used.
    SmallVector<Value> radices(sizes);
    radices.front() = bin;
    Type element = elementTypeOf(array);
    StoreOp::create(b, type == element ? Type() : element, term, array,
                    poly::print(poly::tuple(space, subscripts)),
                    emitDigits(b, b.getLoc(), bin, radices), dims,
                    /*conditional=*/true, update, /*atomic=*/true);
  }

  void flush(const isl::set &everyone) {
    std::string text = ("pass the block's bins on to " + arrayName(array)).str();
    visit(everyone, getConstantIntValue(bins).value_or(cells), text, [&](const isl::aff &number) {
      Value bin = addArgument(statement(), number);
      b.setInsertionPointToStart(
          scf::IfOp::create(b, compare(CmpIPredicate::ult, bin, bins)).thenBlock());
      Value none = identity(), no = arith::ConstantIntOp::create(b, 0, 1);
      Value zero = index(0);
      auto sum = scf::ForOp::create(b, zero, copies, index(1), ValueRange{none, no});
      b.setInsertionPointToStart(sum.getBody());
      // Neighbouring threads begin at different banks.
      Value term = read(shared, cellOf(bin, arith::AddIOp::create(b, bin, sum.getInductionVar())));
      Value total = applyOperator(b, b.getLoc(), update.getKind(), sum.getRegionIterArg(0), term);
      Value hasChanged =
          arith::OrIOp::create(b, differs(b, b.getLoc(), term, none), sum.getRegionIterArg(1));
      scf::YieldOp::create(b, ValueRange{total, hasChanged});
      b.setInsertionPointAfter(sum);
      passOn(bin, sum.getResult(0), sum.getResult(1));
    });
    if (!tags)
      return;
    visit(everyone, lines, text, [&](const isl::aff &number) {
      Value line = addArgument(statement(), number);
      Value term = read(shared, arith::AddIOp::create(b, line, index(cells)));
      Value tag = arith::IndexCastUIOp::create(b, b.getIndexType(), read(tags, line));
      tag = arith::DivUIOp::create(b, tag, index(2));
      Value bin = arith::SubIOp::create(b, tag, index(1));
      passOn(bin, term, differs(b, b.getLoc(), term, identity()));
    });
  }

  Value cellOf(Value bin, Value lane) {
    Value copy =
        b.createOrFold<arith::AndIOp>(lane, b.createOrFold<arith::SubIOp>(copies, index(1)));
    return b.createOrFold<arith::AddIOp>(b.createOrFold<arith::MulIOp>(bin, copies), copy);
  }

  /// Takes the bin's line of the cache if that is free. Returns whether the bin has it.
  Value claim(Value bin, Value line) {
    auto word = [&](int64_t value) { return arith::ConstantIntOp::create(b, value, 32); };
    auto isSmall = scf::IfOp::create(b, b.getI1Type(),
                                     compare(CmpIPredicate::ult, bin, index(maxCachedBin)), true);
    b.setInsertionPointToStart(isSmall.thenBlock());
    auto setBits = b.getAttr<UpdateAttr>(Operator::bit_or);
    Value tag = arith::IndexCastOp::create(b, b.getI32Type(), bin);
    tag = arith::AddIOp::create(b, tag, tag);
    tag = arith::AddIOp::create(b, tag, word(3));
    Value seen = join(tags, line, setBits, word(1), /*needsOld=*/true);
    Value isFirst = compare(CmpIPredicate::eq, seen, word(0));
    auto takes = scf::IfOp::create(b, isFirst);
    scf::YieldOp::create(
        b, arith::OrIOp::create(b, isFirst, compare(CmpIPredicate::eq, seen, tag)).getResult());
    b.setInsertionPointToStart(takes.thenBlock());
    join(tags, line, setBits, tag);
    b.setInsertionPointToStart(isSmall.elseBlock());
    scf::YieldOp::create(b, arith::ConstantIntOp::create(b, 0, 1).getResult());
    b.setInsertionPointAfter(isSmall);
    return isSmall.getResult(0);
  }

  void redirect(const Access &access) {
    auto store = cast<StoreOp>(access.op);
    b.setInsertionPoint(store);
    b.setLoc(store.getLoc());
    Value bin;
    for (auto [dim, size] : llvm::zip_equal(dims, sizes)) {
      Value subscript = indirectAt(access, dim);
      if (!subscript)
        subscript =
            addArgument(statement(), poly::simplified(access.subscripts().at(static_cast<int>(dim)),
                                                      access.subscripts().domain()));
      bin = bin ? arith::AddIOp::create(b, arith::MulIOp::create(b, bin, size), subscript)
                : subscript;
    }
    Value lane = addArgument(statement(), shape.threadNumber(poly::setSpace(depthOf(statement()))));
    auto branch =
        scf::IfOp::create(b, compare(CmpIPredicate::ult, bin, bins), /*withElseRegion=*/true);
    b.setInsertionPointToStart(branch.thenBlock());
    join(shared, cellOf(bin, lane), update, store.getValue());
    if (tags) {
      b.setInsertionPointToStart(branch.elseBlock());
      // Bins that are a power of two apart get different lines.
      Value line = arith::AddIOp::create(b, bin, arith::DivUIOp::create(b, bin, index(lines)));
      line = arith::AndIOp::create(b, line, index(lines - 1));
      branch = scf::IfOp::create(b, claim(bin, line), /*withElseRegion=*/true);
      b.setInsertionPointToStart(branch.thenBlock());
      join(shared, arith::AddIOp::create(b, line, index(cells)), update, store.getValue());
    }
    store->moveBefore(branch.elseYield());
    store.setConditional(true);
  }

  KernelShape shape;
  LoopOp loop;
  ArrayRef<Access> updates;
  Value array;
  UpdateAttr update;
  Type type;
  unsigned depth;
  ImplicitLocOpBuilder b;
  /// The dimensions whose subscripts are the digits of a bin. The first size may be null.
  SmallVector<int64_t> dims;
  SmallVector<Value> sizes;
  /// For every dimension, as a function of the indices around the loop.
  SmallVector<isl::pw_aff> fixed;
  /// The first `bins` bins have `copies` of the `cells` cells each. The lines follow those.
  Value bins, copies;
  int64_t cells = 0, lines = 0;
  Value shared, tags;
};

LogicalResult privatizeAt(LoopOp loop) {
  SmallVector<Attribute> others;
  SmallVector<std::pair<StageAttr, SmallVector<Access>>> found;
  for (StageAttr stage : loop.getStagesAttr().getAsRange<StageAttr>()) {
    llvm::MapVector<Value, SmallVector<Access>> arrays;
    bool onlyUpdates = stage.getMemory() == Memory::shared;
    for (const Access &access : accessesIn(loop)) {
      if (!isNamed(access.array, stage.getArray()))
        continue;
      arrays[access.array].push_back(access);
      onlyUpdates &= access.isAtomic();
    }
    if (!onlyUpdates || arrays.empty()) {
      others.push_back(stage);
      continue;
    }
    if (stage.getTransposed() || stage.getPadding() != 1 || stage.getSwizzle() || stage.getPack())
      return emitError(stage.getOrigin(), "the bins of '")
             << stage.getArray().getValue() << "' have a layout of their own; give only a window";
    for (const SmallVector<Access> &updates : llvm::make_second_range(arrays))
      found.emplace_back(stage, updates);
  }
  loop.setStagesAttr(ArrayAttr::get(loop.getContext(), others));
  for (auto &[stage, updates] : found)
    if (failed(Privatizer(loop, stage, updates).run(defaultBytes / std::ssize(found))))
      return failure();
  return success();
}

} // namespace

LogicalResult privatizeBins(NestOp nest) {
  SmallVector<LoopOp> loops;
  nest.walk([&](LoopOp loop) {
    if (loop.getStagesAttr() && loop->getParentOfType<KernelOp>())
      loops.push_back(loop);
  });
  return success(llvm::all_of(loops, [](LoopOp loop) { return succeeded(privatizeAt(loop)); }));
}

} // namespace gpuopt
