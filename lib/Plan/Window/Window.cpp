// Builds the windows of one slice: statements that bound the indirect subscript for each row and
// fill the row's cells, and the shortcut through which the statement reads them.

#include "Window.h"

#include "ArrayEnds.h"
#include "BodyEdits.h"
#include "Extremes.h"
#include "Overrun.h"
#include "Records.h"
#include "gpuopt/Analysis/DeclaredSize.h"
#include "gpuopt/Chips/PlanTraits.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

#include <bit>

using namespace mlir;

namespace gpuopt {

namespace {

/// The floats from 2 up to 4 count in these steps, so the low bits of one can number a cell. Its
/// exponent's bits then vanish when the number is scaled to a 32-bit address.
constexpr double floatStep = 0x1p-22;
constexpr float firstFloat = 2;
constexpr auto firstFloatSteps = static_cast<int64_t>(firstFloat / floatStep);
/// At most this many threads share a row, so that narrow windows keep all threads busy.
constexpr int64_t maxUnrolled = 32;

/// The `f32` floor that the key is, or null. Its cell can be found without a conversion.
Value floorOf(Value key) {
  auto conversion = key.getDefiningOp<arith::FPToSIOp>();
  Value real = conversion ? conversion.getIn() : nullptr;
  return real && real.getType().isF32() && real.getDefiningOp<math::FloorOp>() ? real : nullptr;
}

class WindowBuilder {
public:
  WindowBuilder(const KernelShape &shape, LoopOp loop, ArrayOp array, int64_t length,
                const WindowSlice &slice, Location loc)
      : shape(shape), loop(loop), array(array), slice(slice), user(slice.statement),
        name(array.getName()), length(length), width(slice.crossKey ? length : 1),
        rows(countRows(slice)), depth(depthOf(loop)), domain(domainOf(user)), grid(slice, depth),
        floor(floorOf(slice.key)), builder(loc, loop),
        kept(llvm::filter_to_vector(slice.rowValues, [&](Value v) { return isWorthKeeping(v); })),
        mayPass(llvm::any_of(slice.reads,
                             [](LoadOp read) { return mayPassDeclaredSize(Access(read)); })),
        misses(shape, loc, name + "_misses", rows, builder.getI32Type()),
        starts(shape, loc, name + "_starts", rows,
               SmallVector<Type>(keyCount() * (mayPass ? 2 : 1), builder.getI32Type())),
        rowTable(shape, loc, name + "_rows", rows, rowTypes()),
        cells(shape, loc, name, rows * length * width, ValueRange(slice.cellValues).getTypes()),
        fits(shape.addBuffer(loc, name + "_fits", Memory::registers, {}, builder.getI1Type())) {}

  void run() {
    auto nest = loop->getParentOfType<NestOp>();
    for (Value size : array.getSizes())
      if (!getConstantIntValue(size) && !llvm::is_contained(nest.getParameters(), size))
        addParameter(nest, "size", size);
    elements = extentOf(nest, array);
    hasElements = elements.params();
    entered = shape.forAllThreads(poly::prefix(domain, depth)).coalesce();
    for (auto step : {&WindowBuilder::place, &WindowBuilder::fill, &WindowBuilder::vote}) {
      builder.setInsertionPoint(loop);
      (this->*step)();
    }
    Value condition = serve();
    auto isSafeRead = [&](const Access &read) {
      return read.array == fits || rowTable.owns(read.array) || cells.owns(read.array) ||
             llvm::is_contained(slice.reads, read.op);
    };
    overrunIf(condition, shape, slice,
              grid.sweptIterations().intersect(grid.present.apply(grid.toRow.reverse())),
              isSafeRead);
  }

private:
  size_t keyCount() const { return slice.crossKey ? 2 : 1; }

  bool isWorthKeeping(Value value) const {
    return user->isAncestor(value.getParentBlock()->getParentOp()) &&
           !matchPattern(value, m_Constant());
  }

  /// The kept values, the start of a second key, and last the shift from a key to its cell's
  /// number.
  SmallVector<Type> rowTypes() {
    SmallVector<Type> types(ValueRange(kept).getTypes());
    if (slice.crossKey)
      types.push_back(builder.getI32Type());
    types.push_back(floor ? floor.getType() : builder.getI32Type());
    return types;
  }

  Value word(int64_t value) { return arith::ConstantIntOp::create(builder, value, 32); }
  Value real(double value) {
    return arith::ConstantOp::create(builder, builder.getFloatAttr(floor.getType(), value));
  }
  Value exact(Operation *op) {
    op->setAttr(attr::exact, builder.getUnitAttr());
    return op->getResult(0);
  }
  Value scaled(Value value, double factor) {
    return exact(arith::MulFOp::create(builder, value, real(factor)));
  }
  Value toWord(Value value) { return castInteger(builder, value, builder.getI32Type()); }

  /// Adds a loop of new statements, and confines its index in `iterations`.
  LoopOp addTurns(StringRef what, int64_t extent, isl::set &iterations) {
    LoopOp added = addLoop(builder, builder.getLoc(), "window." + what, extent);
    added.setUnroll(extent <= maxUnrolled ? 0 : maxUnrolled / 4);
    iterations = confine(iterations, depthOf(added), extent);
    return added;
  }

  isl::set whereBelow(const isl::aff &value, int64_t end) const {
    return value.lt_set(poly::constant(value.space().domain(), end));
  }

  /// Bounds the C's counters over a row, and computes the values that are fixed for it.
  void emitInputs(StatementOp placing, const isl::pw_multi_aff &indices, Extremes &extremes,
                  IRMapping &mapping) {
    isl::pw_multi_aff counters = iteratorsOf(user).value_or(scheduleOf(user));
    for (BlockArgument argument : user.getBody()->getArguments()) {
      if (argument.use_empty())
        continue;
      isl::pw_aff counter = counters.at(static_cast<int>(argument.getArgNumber()));
      isl::map values = counter.gist(counter.domain())
                            .as_map()
                            .intersect_domain(grid.sweptIterations())
                            .apply_domain(grid.toRow);
      Value low = addArgument(placing, values.lexmin_pw_multi_aff().pullback(indices).at(0));
      Value high = addArgument(placing, values.lexmax_pw_multi_aff().pullback(indices).at(0));
      extremes.setInput(argument, {low, high});
      mapping.map(argument, low);
    }
    for (Value value : slice.rowValues) {
      Value copy = recompute(builder, value, mapping);
      extremes.setInput(value, {copy, copy});
    }
    for (Access &access : accessesIn(placing))
      access.redirect(access.array, plainSubscripts(access).pullback(indices));
  }

  /// One thread for each row finds where its window starts, and whether all keys lie inside.
  void place() {
    isl::space space = poly::setSpace(depth + 1);
    isl::aff row =
        poly::dimension(space, depth).scale(shape.threadCount()).add(shape.threadNumber(space));
    isl::set iterations = widen(entered, depth + 1).intersect(whereBelow(row, rows));
    addTurns("turn", llvm::divideCeilSigned(rows, shape.threadCount()), iterations);
    {
      OpBuilder::InsertionGuard guard(builder);
      addStatement(builder, builder.getLoc(), iterations, "clear the misses of " + name);
      misses.store(builder, row, word(0));
    }
    isl::pw_multi_aff indices = grid.indicesAt(row);
    StatementOp placing = addStatement(builder, builder.getLoc(),
                                       iterations.intersect(grid.present.preimage(indices)),
                                       "place the windows of " + name);
    Extremes extremes(builder);
    IRMapping mapping;
    emitInputs(placing, indices, extremes, mapping);

    SmallVector<Value, 2> spans;
    auto bound = [&](Value key, int64_t farthest) {
      Extremes::Range keys = extremes.of(key);
      Value low = castInteger(builder, keys.low, builder.getI64Type());
      Value high = castInteger(builder, keys.high, builder.getI64Type());
      spans.push_back(arith::SubIOp::create(builder, high, low));
      extremes.requireWithin(spans.back(), 0, length - 1);
      extremes.requireWithin(low, -farthest, farthest);
      return low;
    };
    SmallVector<Value, 2> firsts = {bound(slice.key, floor ? firstFloatSteps / 2 : INT32_MAX / 2)};
    if (slice.crossKey)
      firsts.push_back(bound(slice.crossKey, INT32_MAX / 2));
    extremes.requireWithin(
        addArgument(placing,
                    space.universe_set().intersect_params(hasElements).indicator_function()),
        1, 1);
    for (Value &first : firsts)
      first = arith::SelectOp::create(builder, extremes.isValid(), toWord(first), word(0));
    Value miss = arith::SelectOp::create(builder, extremes.isValid(), word(0), word(1));
    SmallVector<Value, 2> fields = firsts;
    for (Value span : mayPass ? ArrayRef(spans) : ArrayRef<Value>())
      fields.push_back(toWord(span));
    starts.store(builder, row, fields);
    misses.store(builder, row, miss);

    isl::aff firstCell = row.scale(length).add_constant(floor ? firstFloatSteps : 0);
    Value shift =
        arith::SubIOp::create(builder, toWord(addArgument(placing, firstCell)), firsts[0]);
    auto values = llvm::map_to_vector(kept, [&](Value value) { return mapping.lookup(value); });
    if (floor)
      shift = scaled(arith::SIToFPOp::create(builder, floor.getType(), shift), floatStep);
    llvm::append_range(values, llvm::drop_begin(firsts));
    values.push_back(shift);
    rowTable.store(builder, row, values);
  }

  /// Keeps a read that was copied into `filling` inside the array. Clamping takes no branch, so the
  /// reads of many cells overlap. Where it changes the subscript, the C does not use the value.
  void confineRead(StatementOp filling, LoadOp read, const isl::pw_multi_aff &indices) {
    builder.setInsertionPoint(read);
    for (auto [subscript, dim] : llvm::zip_equal(read.getIndirectMutable(), read.getIndirectDims()))
      subscript.set(clampSubscript(builder, array, subscript.get(), dim));

    // The stub copies no rows to the device that the C cannot read.
    Access access(read);
    isl::set runs =
        access.subscripts().domain().intersect(domain).apply(grid.toRow).preimage(indices);
    isl::pw_multi_aff subscripts = plainSubscripts(access).pullback(indices);
    runs = runs.intersect(eliminate(elements, llvm::to_vector_of<unsigned>(access.indirectDims))
                              .preimage(subscripts));
    access.redirect(array, subscripts);
    read.setConditional(false);
    if (!domainOf(filling).is_subset(runs))
      guardRead(read, arith::CmpIOp::create(builder, arith::CmpIPredicate::ne,
                                            addArgument(filling, runs.indicator_function()),
                                            arith::ConstantIndexOp::create(builder, 0)));
  }

  /// Groups of neighbouring threads take the rows in turn.
  void fill() {
    int64_t area = length * width;
    int64_t lanes =
        std::min(slice.crossKey ? shape.threadCount() : traitsAround(shape.kernel).warpSize, area);
    while (shape.threadCount() % lanes != 0)
      --lanes;
    int64_t groups = shape.threadCount() / lanes;
    isl::space space = poly::setSpace(depth + 2);
    isl::aff thread = shape.threadNumber(space);
    isl::aff row =
        poly::dimension(space, depth).scale(groups).add(thread.scale_down(lanes).floor());
    isl::aff offset = poly::dimension(space, depth + 1).scale(lanes).add(thread.mod(lanes));
    isl::pw_multi_aff indices = grid.indicesAt(row);
    isl::set iterations = widen(entered, depth + 2)
                              .intersect(whereBelow(row, rows))
                              .intersect(whereBelow(offset, area))
                              .intersect(grid.present.preimage(indices))
                              .intersect_params(hasElements);
    addTurns("row", llvm::divideCeilSigned(rows, groups), iterations);
    int64_t turns = llvm::divideCeilSigned(area, lanes);
    // This unrolls it in partial tiles too, so that the reads of a row overlap.
    addTurns("cell", turns, iterations).setVectorize(turns <= maxUnrolled);
    StatementOp filling =
        addStatement(builder, builder.getLoc(), iterations, "fill the windows of " + name);

    IRMapping mapping;
    for (auto [field, value] : llvm::enumerate(kept))
      mapping.map(value, rowTable.load(builder, row, field));
    SmallVector<Value, 2> places;
    auto setKey = [&](Value key, size_t field, const isl::aff &place) {
      Value start = starts.load(builder, row, field);
      places.push_back(toWord(addArgument(filling, place)));
      Value sum =
          arith::AddIOp::create(builder, start, places.back(), arith::IntegerOverflowFlags::nsw);
      mapping.map(key, castInteger(builder, sum, key.getType()));
    };
    setKey(slice.key, 0, offset.scale_down(width).floor());
    if (slice.crossKey)
      setKey(slice.crossKey, 1, offset.mod(width));
    auto values = llvm::map_to_vector(
        slice.cellValues, [&](Value value) { return recompute(builder, value, mapping); });
    cells.store(builder, row.scale(area).add(offset), values);
    Value isMiss = mayPass ? passesDeclaredSize(builder, filling) : nullptr;
    filling.walk(replaceBySelects);
    if (isMiss) {
      for (auto [field, place] : llvm::enumerate(places)) {
        Value span = starts.load(builder, row, keyCount() + field);
        isMiss = arith::AndIOp::create(
            builder, isMiss,
            arith::CmpIOp::create(builder, arith::CmpIPredicate::sle, place, span));
      }
      builder.setInsertionPointToStart(scf::IfOp::create(builder, isMiss).thenBlock());
      misses.setBits(builder, row, word(1));
    }
    for (const Access &access : accessesIn(filling))
      if (access.isIndirect())
        confineRead(filling, cast<LoadOp>(access.op), indices);
    eraseDeadOps(filling);
  }

  /// Every thread learns whether any row has missed.
  void vote() {
    addStatement(builder, builder.getLoc(), entered, "see whether the windows of " + name + " fit");
    auto index = [&](int64_t value) { return arith::ConstantIndexOp::create(builder, value); };
    Value none = word(0);
    Value first = index(0);
    Value end = index(rows);
    auto all = scf::ForOp::create(builder, first, end, index(1), none);
    all->setAttr(attr::unroll, builder.getI64IntegerAttr(maxUnrolled));
    builder.setInsertionPointToStart(all.getBody());
    Value miss = misses.load(builder, poly::constant(entered.space(), 0), 0, all.getInductionVar());
    Value any = arith::OrIOp::create(builder, all.getRegionIterArg(0), miss);
    scf::YieldOp::create(builder, any);
    builder.setInsertionPointAfter(all);
    Value fit = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, all.getResult(0), none);
    addStore(builder, builder.getLoc(), fit, fits, poly::tuple(entered.space(), {}));
  }

  /// Lets the users of `value` take what `shorter` builds, if `condition` holds.
  void addShortcut(Value value, Value condition, function_ref<Value()> shorter) {
    builder.setInsertionPointAfterValue(value);
    auto choice = scf::IfOp::create(builder, value.getType(), condition, /*withElseRegion=*/true);
    choice->setAttr(attr::shortcut, builder.getUnitAttr());
    value.replaceAllUsesWith(choice.getResult(0));
    builder.setInsertionPointToStart(choice.thenBlock());
    scf::YieldOp::create(builder, shorter());
    builder.setInsertionPointToStart(choice.elseBlock());
    scf::YieldOp::create(builder, value);
  }

  /// Returns the user's load of `fits`.
  Value serve() {
    isl::aff row = grid.number();
    builder.setInsertionPointToStart(user.getBody());
    Value condition = addLoad(builder, builder.getLoc(), fits, poly::tuple(domain.space(), {}));
    auto stored = llvm::map_to_vector(llvm::seq(rowTypes().size()), [&](size_t field) {
      return rowTable.load(builder, row, field);
    });
    Value shift = stored.pop_back_val();
    Value crossStart = slice.crossKey ? stored.pop_back_val() : nullptr;

    auto shiftedFloor = [&]() -> Value {
      auto sum = math::FmaOp::create(builder, floor, real(floatStep), shift);
      sum->setAttr(attr::lastPlace, builder.getUnitAttr());
      return exact(sum);
    };
    auto lineNumber = [&]() -> Value {
      if (!floor)
        return arith::AddIOp::create(builder, toWord(slice.key), shift);
      Value bits = arith::BitcastOp::create(builder, builder.getI32Type(), shiftedFloor());
      return arith::SubIOp::create(builder, bits, word(std::bit_cast<int32_t>(firstFloat)),
                                   arith::IntegerOverflowFlags::nsw);
    };
    auto cellNumber = [&]() -> Value {
      if (!crossStart)
        return lineNumber();
      Value line = arith::MulIOp::create(builder, lineNumber(), word(width));
      return arith::AddIOp::create(
          builder, line, arith::SubIOp::create(builder, toWord(slice.crossKey), crossStart));
    };
    for (auto [field, value] : llvm::enumerate(slice.cellValues))
      addShortcut(value, condition, [&] {
        return cells.load(builder, row, field,
                          castInteger(builder, cellNumber(), builder.getIndexType()));
      });
    for (Operation *use : llvm::to_vector(slice.key.getUsers()))
      if (floor && isa<arith::SIToFPOp>(use) && use->getResult(0).getType().isF32())
        addShortcut(use->getResult(0), condition, [&] {
          Value sum = shiftedFloor();
          Value back = scaled(shift, -1 / floatStep);
          return exact(math::FmaOp::create(builder, sum, real(1 / floatStep), back));
        });
    // The bounds hold only for the very values that they were computed from.
    for (auto [value, copy] : llvm::zip_equal(kept, stored))
      value.replaceAllUsesWith(copy);
    for (LoadOp read : slice.reads) {
      builder.setInsertionPoint(read);
      guardRead(read, arith::XOrIOp::create(builder, condition,
                                            arith::ConstantIntOp::create(builder, 1, 1)));
    }
    eraseDeadOps(user);
    return condition;
  }

  const KernelShape &shape;
  LoopOp loop;
  ArrayOp array;
  const WindowSlice &slice;
  StatementOp user;
  std::string name;
  int64_t length;
  /// The cells for each value of the first key.
  int64_t width;
  int64_t rows;
  unsigned depth;
  isl::set domain;
  RowGrid grid;
  Value floor;
  ImplicitLocOpBuilder builder;
  /// The row values that `rowTable` holds.
  SmallVector<Value> kept;
  /// Whether data may lead a read beyond the declared size. Its row then misses.
  bool mayPass;
  Records misses;
  /// The first value of each key, and with `mayPass` how far above that the last one lies.
  Records starts;
  Records rowTable;
  Records cells;
  Value fits;
  /// The indices outside the loop at which the user runs.
  isl::set entered;
  /// The array's subscripts, and the parameters for which it has any. Otherwise nothing fits.
  isl::set elements;
  isl::set hasElements;
};

} // namespace

void addWindows(const KernelShape &shape, LoopOp loop, ArrayOp array, int64_t length,
                const WindowSlice &slice, Location loc) {
  WindowBuilder(shape, loop, array, length, slice, loc).run();
}

} // namespace gpuopt
