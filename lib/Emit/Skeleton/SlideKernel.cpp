// Emits the kernel of a convolution. A thread takes its patch of points through the taps together,
// with their accumulators in registers. Among the unrolled copies of a tap it reads each cell of
// an image once, which is what makes a window slide. Points beyond the band's ends compute values
// that mean nothing, and store none.
//
// A chunk holds several iterations of a tap only if all the taps inside fit one chunk, which the
// host tests. So each point meets its taps in the C's order.

#include "SlidePatch.h"
#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <map>

using namespace mlir;

namespace gpuopt::skeleton {
namespace {

/// The most copies of a tap where each needs tests of its own.
constexpr int64_t guardedCopies = 4;

class SlideEmitter : SlidePatch {
public:
  SlideEmitter(Code &code, KernelOp kernel, const Slide &slide, const SlideTile &tile,
               const Scope &host)
      : SlidePatch(code, kernel, slide, tile, host) {}

  void run() {
    OpBuilder::InsertionGuard guard(code);
    emitLaunch();
    for (const Accumulator &accumulator : slide.accumulators) {
      Values &cells = registers.emplace_back();
      for (int64_t point = 0; point < tile.points; ++point)
        cells.push_back(code.addRegister(launch, elementTypeOf(accumulator.array)));
      move(accumulator, cells, /*writes=*/false);
    }
    for (Operation &node : *LoopOp(slide.band.back()).getBody()) {
      if (auto statement = dyn_cast<StatementOp>(node)) {
        emitStatement(statement);
        continue;
      }
      chain = chain ? chain + 1 : slide.chains.data();
      emitChain();
    }
    for (auto [accumulator, cells] : llvm::zip_equal(slide.accumulators, registers))
      move(accumulator, cells, /*writes=*/true);
  }

private:
  const ChainTile &chainTile() const { return tile.chains[chain - slide.chains.data()]; }

  // Chunks.

  /// A tap's iterations, and how many of them a chunk takes.
  struct Range {
    Value first, end, step;
  };

  void emitChain() {
    ranges.assign(chain->taps.size(), {});
    {
      OpBuilder::InsertionGuard guard(code);
      code.setInsertionPoint(launch);
      Value isOneChunk;
      for (size_t at : llvm::reverse(llvm::seq(ranges.size()))) {
        const Span &span = chain->taps[at].span;
        Value first = formulas.value(span.first, outer), chunk = code.index(chainTile().chunks[at]);
        Value end = code.add(formulas.value(span.last, outer), 1);
        ranges[at] = {first, end, code.choose(isOneChunk, chunk, code.index(1))};
        if (!fitsOneChunk(at))
          isOneChunk = code.both(isOneChunk, code.atMost(code.sub(end, first), chunk));
      }
    }
    memories.clear();
    for (auto [image, buffer] : llvm::zip_equal(chain->images, chainTile().buffers))
      memories.push_back(
          code.addShared(launch, arrayName(image.array), buffer.size, elementTypeOf(image.array)));
    clearMemories();
    readFixedElements();
    emitChunks(0);
  }

  /// Points beyond the band, and taps beyond a chunk, read cells that no fill writes.
  void clearMemories() {
    for (auto [buffer, memory] : llvm::zip_equal(chainTile().buffers, memories)) {
      Value zero = code.zero(elementTypeOf(memory));
      code.loop(code.mul(launch.getThreadIds().x, buffer.vector), code.index(buffer.size),
                tile.threads * buffer.vector, {}, [&](Value first, ValueRange) {
                  for (int64_t cell : llvm::seq(buffer.vector))
                    code.store(zero, memory, code.add(first, cell));
                  return Values();
                });
    }
  }

  bool fitsOneChunk(size_t at) const {
    return chain->taps[at].mostTrips.value_or(INT64_MAX) <= chainTile().chunks[at];
  }

  void emitChunks(size_t at) {
    if (at == ranges.size())
      return emitChunk();
    Range range = ranges[at];
    auto enter = [&](Value first) {
      Value count = code.min(range.step, code.sub(range.end, first));
      chunks.push_back(
          {first, chainTile().chunks[at] == 1 && chain->taps[at].isFixed ? code.index(1) : count,
           chainTile().chunks[at]});
      emitChunks(at + 1);
      chunks.pop_back();
      return Values();
    };
    // The statements around an empty loop still run.
    if (fitsOneChunk(at) && getConstantIntValue(range.step) == chainTile().chunks[at])
      enter(range.first);
    else
      code.loop(range.first, code.max(range.end, code.add(range.first, 1)), range.step, {},
                [&](Value first, ValueRange) { return enter(first); });
  }

  void emitChunk() {
    if (!memories.empty())
      gpu::BarrierOp::create(code);
    for (auto [image, buffer, memory] :
         llvm::zip_equal(chain->images, chainTile().buffers, memories))
      emitFill(code, formulas, image, buffer, memory, chunks, outer.size(), launch.getThreadIds().x,
               tile.threads);
    if (!memories.empty()) {
      AwaitOp::create(code, 0, memories)->setAttr(attr::unasked, code.getUnitAttr());
      gpu::BarrierOp::create(code);
    }
    auto emitTaps = [&](bool isInner) {
      isInInterior = isInner;
      scoped([&] { emitTap(0); });
      isInInterior = false;
    };
    isGuarded = llvm::any_of(statementsIn(chain->taps.front().loop), [&](StatementOp statement) {
      const Work &work = slide.work.at(statement);
      return !work.guard.is_equal(work.innerGuard);
    });
    if (isGuarded)
      code.hurry(liesInInterior(), [&] { emitTaps(true); }, [&] { emitTaps(false); });
    else
      emitTaps(false);
  }

  /// The interior is convex, so the corners of the tile tell.
  Value liesInInterior() {
    Value all;
    for (unsigned corner : llvm::seq(1U << slide.band.size())) {
      Values point = outer;
      for (auto [at, last] : llvm::enumerate(lasts)) {
        const Chunk &chunk = chunks[outer.size() + at];
        bool isFar = ((corner >> at) & 1) != 0 && chunk.most > 1;
        point.push_back(isFar ? code.min(code.add(chunk.first, chunk.most - 1), last)
                              : chunk.first);
      }
      all = code.both(all, formulas.holds(slide.interior, point));
    }
    return all;
  }

  // Taps.

  /// What `emit` reads is not known after it, as it may stand in a branch or a loop.
  void scoped(function_ref<void()> emit) {
    auto known = cells;
    emit();
    cells = std::move(known);
  }

  void emitTap(size_t at) {
    Value count = chunks[slide.firstTap() + at].count;
    int64_t copies = chainTile().copies[at];
    std::optional<int64_t> fixed = getConstantIntValue(count);
    if (fixed == copies) {
      for (int64_t copy : llvm::seq(copies))
        emitIteration(at, {nullptr, copy});
      return;
    }
    if (isGuarded && !isInInterior)
      copies = std::min(copies, guardedCopies);
    count = code.max(count, code.index(0));
    Value groups = code.div(count, code.index(copies));
    code.loop(code.index(0), groups, 1, {}, [&](Value group, ValueRange) {
      Value base = code.mul(group, copies);
      scoped([&] {
        for (int64_t copy : llvm::seq(copies))
          emitIteration(at, {base, copy});
      });
      return Values();
    });
    if (copies > 1)
      emitRest(at, {code.mul(groups, copies), 0}, code.rem(count, code.index(copies)), copies - 1);
  }

  /// Each iteration lies in the branch of the one before, so that it can use what that has read.
  void emitRest(size_t at, Place place, Value count, int64_t most) {
    if (place.offset == most)
      return;
    code.when(code.less(code.index(place.offset), count), [&] {
      scoped([&] {
        emitIteration(at, place);
        emitRest(at, {place.base, place.offset + 1}, count, most);
      });
    });
  }

  void emitIteration(size_t at, Place place) {
    places.push_back(place);
    // What stands before or after the inner taps runs with their first or their last chunks.
    bool isBefore = true;
    for (Operation &node : *LoopOp(chain->taps[at].loop).getBody()) {
      if (isa<LoopOp>(node)) {
        emitTap(at + 1);
        isBefore = false;
        continue;
      }
      Value isDue;
      for (size_t inner : llvm::seq(at + 1, ranges.size())) {
        const Range &range = ranges[inner];
        Value first = chunks[slide.firstTap() + inner].first;
        isDue = code.both(isDue, isBefore ? code.atMost(first, range.first)
                                          : code.atMost(range.end, code.add(first, range.step)));
      }
      auto emit = [&] { emitStatement(cast<StatementOp>(node)); };
      if (isDue)
        code.when(isDue, [&] { scoped(emit); });
      else
        emit();
    }
    places.pop_back();
  }

  // Statements.

  Value readImage(unsigned number) {
    const Image &image = chain->images[number];
    const Buffer &buffer = chainTile().buffers[number];
    std::vector<void *> key = {memories[number].getAsOpaquePointer()};
    SmallVector<std::pair<Value, int64_t>> bases;
    int64_t offset = 0;
    for (auto [terms, stride] : llvm::zip_equal(image.dims, buffer.strides)) {
      for (auto [level, factor] : terms) {
        auto [base, constant] = places[level];
        offset += stride * factor * (factor < 0 ? constant - (chunks[level].most - 1) : constant);
        key.push_back(base.getAsOpaquePointer());
        if (base)
          bases.emplace_back(base, stride * factor);
      }
    }
    if (Value known = cells[{key, offset}])
      return known;
    // Neighbours are read together, and those that nothing uses go away again.
    Value start = code.index(0);
    for (auto [base, factor] : bases)
      start = code.add(start, code.mul(base, factor));
    int64_t first = offset - llvm::mod(offset, buffer.vector);
    for (int64_t cell : llvm::seq(first, first + buffer.vector))
      cells[{key, cell}] = code.load(memories[number], code.add(start, cell));
    return cells[{key, offset}];
  }

  /// Whether a read from global memory gives the same at all taps, and may come before them.
  bool isFixed(const Use &use) const {
    unsigned taps = poly::rank(use.element.space().domain()) - slide.firstTap();
    return !use.accumulator && use.exists && !involvesDims(use.element, slide.firstTap(), taps) &&
           !involvesDims(*use.exists, slide.firstTap(), taps);
  }

  Value readAhead(const Access &access, const Use &use) {
    Values point = coordinates(places.size());
    point.resize(depthOf(access.op), code.index(0));
    code.setLoc(access.op->getLoc());
    return code.loadIf(formulas.holds(*use.exists, point), access.array,
                       formulas.values(use.element, point));
  }

  void readFixedElements() {
    for (const Access &access : accessesIn(chain->taps.front().loop)) {
      const Use &use = slide.work.at(access.statement()).uses.at(access.op);
      for (int64_t point = 0; point < tile.points && isFixed(use); ++point) {
        visit(point);
        fixedElements[{access.op, point}] = readAhead(access, use);
      }
    }
  }

  /// Whether it may run for a point beyond the band, or with values that mean nothing.
  static bool isHarmless(StatementOp statement, const Work &work) {
    auto check = [&](Operation *op) {
      auto use = work.uses.find(op);
      bool isPlain = use != work.uses.end()
                         ? use->second.accumulator || use->second.exists || use->second.image
                         : isa<SourceOp, scf::IfOp, scf::YieldOp>(op) ||
                               (op->getNumRegions() == 0 && isMemoryEffectFree(op));
      return isPlain ? WalkResult::advance() : WalkResult::interrupt();
    };
    return !statement.getBody()->walk(check).wasInterrupted();
  }

  void emitStatement(StatementOp statement) {
    const Work &work = slide.work.at(statement);
    bool isAhead = isHarmless(statement, work);
    const isl::set &guard = !isAhead ? work.domain : isInInterior ? work.innerGuard : work.guard;
    bool isTested = formulas.isOpen(guard);
    SmallVector<Access> accesses = accessesIn(statement);
    for (int64_t point = 0; point < tile.points; ++point) {
      visit(point);
      DenseMap<Operation *, Value> inputs;
      for (const Access &access : accesses) {
        const Use &use = work.uses.at(access.op);
        code.setLoc(access.op->getLoc());
        if (use.image)
          inputs[access.op] = readImage(*use.image);
        else if (Value known = fixedElements.lookup({access.op, point}))
          inputs[access.op] = known;
        else if (!use.accumulator && isAhead)
          inputs[access.op] = readAhead(access, use);
      }
      auto here = [&] { return coordinates(places.size()); };
      auto lower = [&](Operation *original, const Access &copy) -> Value {
        const Use &use = work.uses.at(original);
        if (copy.writes) {
          memref::StoreOp::create(code, cast<StoreOp>(copy.op).getValue(),
                                  registers[*use.accumulator][point]);
          return nullptr;
        }
        if (use.accumulator)
          return memref::LoadOp::create(code, registers[*use.accumulator][point]);
        if (Value input = inputs.lookup(original))
          return input;
        Values subscripts = formulas.values(use.element, here());
        for (auto [dim, value] : llvm::zip_equal(copy.indirectDims, copy.indirect()))
          subscripts[dim] = value;
        return memref::LoadOp::create(code, copy.array, subscripts);
      };
      auto counter = [&](unsigned at) {
        isl::pw_multi_aff &all = counters[statement];
        if (all.is_null())
          all =
              extended(countersOf(statement).pullback(work.indices).intersect_domain(work.domain));
        return formulas.values(all, here())[at];
      };
      code.when(isTested ? formulas.holds(guard, here()) : nullptr,
                [&] { emitBody(code, statement, counter, lower); });
    }
  }

  /// For each accumulator and point.
  SmallVector<Values, 0> registers;
  DenseMap<std::pair<Operation *, int64_t>, Value> fixedElements;
  DenseMap<Operation *, isl::pw_multi_aff> counters;

  /// The chain that is being emitted, with the ranges of its taps and the memory of its images.
  const Chain *chain = nullptr;
  SmallVector<Range> ranges;
  Values memories;
  /// Whether its tiles at the rim have tests that others lack, and whether this is such an other.
  bool isGuarded = false, isInInterior = false;
  /// What has been read of the images, by their memory and the bases of the places, and by offset.
  std::map<std::pair<std::vector<void *>, int64_t>, Value> cells;
};

} // namespace

LogicalResult emitSlide(Code &code, KernelOp kernel, LoopOp loop, const Scope &host) {
  FailureOr<Slide> slide = findSlide(loop, markOf(loop));
  if (failed(slide))
    return failure();
  FailureOr<SlideTile> tile = chooseTile(*slide, markOf(loop));
  if (failed(tile))
    return failure();
  logDecision(kernel.getLoc(), "{0}", describe(*slide, *tile));
  SlideEmitter(code, kernel, *slide, *tile, host).run();
  return success();
}

} // namespace gpuopt::skeleton
