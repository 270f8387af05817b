// The host's side of `time_tile` and `stream`. A launch must not overwrite what other blocks read
// as their halo, so such fields go from their array to scratch memory and back, in an even number
// of launches. The first takes their rim along. Steps beyond the last change nothing, which serves
// any number of them.

#include "Stream.h"
#include "gpuopt/Chips/PlanTraits.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Support/Log.h"

using namespace mlir;

namespace gpuopt::skeleton {
namespace {

/// The host cuts the walk into as many tiles as suit a large GPU. Others only run a little longer.
constexpr int64_t multiprocessors = 132, registerFile = 65536, busyThreads = 256;
/// What a thread needs beside its state, and what it may have.
constexpr int64_t workingRegisters = 64, registerLimit = 255;
constexpr int64_t mostResident = 16;
/// Of a tile at the rim: its most parts, and their least length in starts of the walk.
constexpr int64_t mostParts = 2, leastPart = 3;
constexpr int64_t alignment = 16;

/// Memory that is laid out as a pointer's, from the offset `alignment * first` on.
struct Mirror {
  Value memory, first;
};

class Launcher {
public:
  Launcher(Code &code, KernelOp kernel, const Stencil &stencil, const StreamTile &tile,
           const Scope &host)
      : code(code), kernel(kernel), stencil(stencil), tile(tile), host(host),
        known(stencil.space().universe_set().intersect_params(
            contextOf(kernel->getParentOfType<NestOp>()))),
        plan(stencil, tile.depth, stencil.space().universe_set()), formulas(code, host, known),
        outer(outerIndices(stencil.loop, host)) {}

  void run() {
    isl::set written = isl::set::empty(stencil.space());
    isl::set stored = written;
    for (auto [number, field] : llvm::enumerate(stencil.fields)) {
      if (field.role == Field::Role::local)
        continue;
      written = written.unite(field.written);
      stored = stored.unite(plan.alternates(number) ? touchedOf(field) : field.written);
    }
    addMirrors();
    layGrid(stored.coalesce());
    boundRegisters();
    Value steps = code.add(spanAlong(written, stencil.stepDim()).second, 1);
    Value launches = code.divUp(steps, code.index(tile.depth));
    if (!mirrors.empty())
      launches = code.add(launches, code.rem(launches, code.index(2)));
    logDecision(kernel.getLoc(), "a tile of {0} by {1} owns {2} by {3}; {4} pointers alternate",
                tile.extent(y), tile.extent(x), tile.owned(y), tile.owned(x), mirrors.size());
    code.loop(code.index(0), launches, 1, {}, [&](Value number, ValueRange) {
      emitLaunch(number);
      return Values();
    });
  }

private:
  std::pair<Value, Value> spanAlong(const isl::set &set, unsigned dim) {
    Span span = spanOf(set, stencil.stepDim(), dim);
    Value first = formulas.value(span.first, outer);
    return {first, formulas.value(span.last, outer)};
  }

  static isl::set touchedOf(const Field &field) {
    return field.written.unite(field.exposed).coalesce();
  }

  /// The bytes of its pointer that hold the points of a field, in any outer iteration.
  std::pair<Value, Value> bytesOf(const Field &field) {
    auto array = field.array.getDefiningOp<ArrayOp>();
    isl::set elements = touchedOf(field).apply(field.element.as_map());
    Value begin = array.getOffset(), end = code.add(begin, byteSize(field.type()));
    for (auto [dim, stride] : llvm::enumerate(array.getStrides())) {
      Span span = spanOf(elements, 0, dim);
      Value one = code.mul(formulas.value(span.first, {}), stride);
      Value other = code.mul(formulas.value(span.last, {}), stride);
      begin = code.add(begin, code.min(one, other));
      end = code.add(end, code.max(one, other));
    }
    return {begin, end};
  }

  void addMirrors() {
    OpBuilder::InsertionGuard guard(code);
    Block *top = kernel->getParentOfType<NestOp>()->getBlock();
    if (code.getBlock() != top)
      code.setInsertionPoint(top->findAncestorOpInBlock(*code.getBlock()->getParentOp()));
    llvm::MapVector<Value, std::pair<Value, Value>> ranges;
    for (auto [number, field] : llvm::enumerate(stencil.fields)) {
      if (!plan.alternates(number))
        continue;
      std::pair<Value, Value> bytes = bytesOf(field);
      auto &[begin, end] =
          ranges.try_emplace(field.array.getDefiningOp<ArrayOp>().getBase(), bytes).first->second;
      begin = code.min(begin, bytes.first);
      end = code.max(end, bytes.second);
    }
    for (auto [pointer, range] : ranges) {
      Value first =
          code.createOrFold<arith::ShRSIOp>(range.first, code.index(llvm::Log2_64(alignment)));
      Value bytes = code.sub(range.second, code.mul(first, alignment));
      mirrors[pointer] = {ScratchOp::create(code, pointer.getType(), bytes), first};
    }
  }

  int64_t residentBlocks() const {
    int64_t registers =
        std::min(StreamState(plan, tile).keptWords + workingRegisters, registerLimit);
    // Each quarter of a multiprocessor has its own registers.
    int64_t warpSize = traitsAround(kernel).warpSize;
    int64_t warps = 4 * (registerFile / 4 / warpSize / llvm::alignTo(registers, 8));
    return std::clamp<int64_t>(warps * warpSize / (tile.warps * tile.lanes), 1, mostResident);
  }

  /// Left to itself, the assembler spends on the rim's tests the registers that more warps need.
  void boundRegisters() {
    Operation *function = kernel->getParentOfType<FunctionOpInterface>();
    NamedAttrList bounds(function->getAttrOfType<DictionaryAttr>(attr::residentBlocksByKernel));
    if (stencil.rank != 2 || bounds.get(kernel.getName()))
      return;
    bounds.set(kernel.getName(), code.getI64IntegerAttr(residentBlocks()));
    function->setAttr(attr::residentBlocksByKernel, bounds.getDictionary(code.getContext()));
  }

  /// The planes of a tile with which the last block ends first. Short tiles repeat more of the
  /// walk's start, and long ones leave multiprocessors idle.
  Value choosePlanes(Value planes) {
    int64_t threads = tile.lanes * tile.warps;
    int64_t resident = residentBlocks();
    int64_t busy = std::clamp<int64_t>(busyThreads / threads, 1, resident);
    Value across = code.max(code.mul(tiles[x], tiles[y]), code.index(1));
    Value best, least;
    for (int64_t share :
         {busy, 2 * busy, resident, 2 * resident, 3 * resident, 4 * resident, 6 * resident}) {
      Value count = code.max(code.div(code.index(share * multiprocessors), across), code.index(1));
      Value length = code.max(code.divUp(planes, count), code.index(1));
      Value load =
          code.divUp(code.mul(across, code.divUp(planes, length)), code.index(multiprocessors));
      // The last blocks end at different times, which short tiles make up for.
      int64_t lag = resident / (stencil.rank == 2 ? 2 : 3);
      Value time = code.mul(code.add(code.max(load, code.index(busy)), lag),
                            code.add(length, plan.end - plan.begin + tile.prefetch));
      best = best ? code.choose(code.less(time, least), length, best) : length;
      least = least ? code.min(time, least) : time;
    }
    return best;
  }

  void layGrid(const isl::set &written) {
    origin.fill(code.index(0));
    tiles.fill(code.index(1));
    planes = end = parts = code.index(1);
    for (size_t at : llvm::reverse(llvm::seq<size_t>(stencil.rank))) {
      Axis axis = stencil.axes()[at];
      auto [first, last] = spanAlong(written, stencil.firstPoint() + at);
      origin[axis] = axis == x ? code.alignDown(first, tile.vector) : first;
      Value count = code.sub(code.add(last, 1), origin[axis]);
      if (axis == z) {
        end = code.add(last, 1);
        planes = tile.planes ? code.index(tile.planes) : choosePlanes(count);
        if (hasFastPath())
          parts = code.min(code.divUp(planes, code.index(leastPart * (plan.end - plan.begin + 1))),
                           code.index(mostParts));
      }
      tiles[axis] = code.divUp(count, axis == z ? planes : code.index(tile.owned(axis)));
    }
  }

  /// The array of a field, or its image in scratch memory.
  Value viewOf(const Field &field, Value isMirrored) {
    auto array = field.array.getDefiningOp<ArrayOp>();
    const Mirror &mirror = mirrors.at(array.getBase());
    Value &pointer = pointers[{array.getBase(), isMirrored}];
    if (!pointer)
      pointer = code.choose(
          code.createOrFold<arith::XOrIOp>(isMirrored, arith::ConstantIntOp::create(code, 1, 1)),
          array.getBase(), mirror.memory);
    Value skipped = code.choose(isMirrored, mirror.first, code.index(0));
    Value offset = code.sub(array.getOffset(), code.mul(skipped, alignment));
    auto view = cast<ArrayOp>(code.clone(*array));
    view.getBaseMutable().assign(pointer);
    view.getOffsetMutable().assign(offset);
    return view;
  }

  /// The first steps of the launches that have a step at least `least`, and below `limit`, steps on
  /// in `set`, with their points.
  isl::set reaching(const isl::set &set, int64_t least, std::optional<int64_t> limit) const {
    unsigned rank = set.tuple_dim(), step = stencil.stepDim();
    isl::space space = poly::setSpace(rank + 1);
    isl::aff distance = poly::dimension(space, rank);
    SmallVector<isl::pw_aff> later = leadingDims(space, rank);
    later[step] = later[step].add(distance);
    isl::set pairs = set.preimage(poly::tuple(space, later))
                         .intersect(distance.ge_set(poly::constant(space, least)));
    if (limit)
      pairs = pairs.intersect(distance.lt_set(poly::constant(space, *limit)));
    return poly::prefix(pairs, rank);
  }

  Traffic trafficOf(unsigned number, Value isEven, Value isOdd, Value isFirst) {
    const Field &field = stencil.fields[number];
    if (field.role == Field::Role::local)
      return {};
    isl::set written = stencil.atAnyStep(field.written);
    isl::set exposed = stencil.atAnyStep(field.exposed);
    if (field.role == Field::Role::constant)
      return {Home{exposed, field.array}, std::nullopt};
    if (field.role == Field::Role::transient) {
      isl::set last = reaching(field.written, 0, tile.depth)
                          .subtract(reaching(field.overwritten, tile.depth, std::nullopt));
      return {Home{exposed, field.array}, Home{last.coalesce(), field.array}};
    }
    isl::set touched = stencil.atAnyStep(touchedOf(field));
    if (!plan.alternates(number))
      return {Home{touched, field.array}, Home{written, field.array}, std::nullopt, nullptr, true};
    return {Home{touched, viewOf(field, isOdd)}, Home{written, viewOf(field, isEven)},
            touched.subtract(written).coalesce(), isFirst};
  }

  /// Whether all that a walk by `inner` visits lies in the interior. That is convex, so the corners
  /// tell.
  Value isInInterior(const StreamPlan &inner, const StreamThread &thread, ArrayRef<Value> corner) {
    int64_t leastLead = 0, mostLead = 0;
    for (const Task &task : inner.tasks) {
      leastLead = std::min(leastLead, task.lead);
      mostLead = std::max(mostLead, task.lead);
    }
    SmallVector<std::array<Value, 2>> sides = {
        {thread.step, code.add(thread.step, tile.depth - 1)}};
    for (Axis axis : stencil.axes()) {
      if (axis == z)
        sides.push_back(
            {code.add(corner[z], inner.begin + leastLead),
             code.add(thread.end, inner.end + mostLead + tile.prefetch + tile.unrolling - 2)});
      else
        sides.push_back({corner[axis], code.add(corner[axis], tile.extent(axis) - 1)});
    }
    Value all;
    for (unsigned choice : llvm::seq(1U << sides.size())) {
      Values point = outer;
      for (auto [at, side] : llvm::enumerate(sides))
        point.push_back(side[(choice >> at) & 1]);
      all = code.both(all, formulas.holds(stencil.interior, point));
    }
    return all;
  }

  void emitLaunch(Value number) {
    Value parity = code.rem(number, code.index(2));
    Value isEven = code.less(parity, code.index(1)), isOdd = code.less(code.index(0), parity);
    Value isFirst = code.less(number, code.index(1));
    SmallVector<Traffic, 0> traffic;
    for (unsigned field : llvm::seq<unsigned>(stencil.fields.size()))
      traffic.push_back(trafficOf(field, isEven, isOdd, isFirst));
    Value step = code.mul(number, tile.depth);

    OpBuilder::InsertionGuard guard(code);
    gpu::LaunchOp launch = code.launch(
        kernel,
        {tiles[x], stencil.rank == 3 ? tiles[y] : tiles[z], stencil.rank == 3 ? tiles[z] : parts},
        {tile.lanes, tile.warps});
    gpu::KernelDim3 block = launch.getBlockIds(), own = launch.getThreadIds();
    auto cornerAlong = [&](Axis axis, Value id) {
      return code.add(code.add(code.mul(id, tile.owned(axis)), origin[axis]),
                      -tile.halo.below[axis]);
    };
    Value walk = stencil.rank == 3 ? block.z : block.y;
    // The last walks lie at the rim and are slow, so they start first.
    if (stencil.rank == 2)
      walk = code.add(code.choose(code.less(walk, code.index(1)), tiles[z], walk), -1);
    Values corner = {code.add(code.mul(walk, planes), origin[z]), cornerAlong(y, block.y),
                     cornerAlong(x, block.x)};
    StreamThread thread{launch,
                        outer,
                        step,
                        {corner[z], code.add(corner[y], code.mul(own.y, tile.height)),
                         code.add(corner[x], code.mul(own.x, tile.width))},
                        code.min(code.add(corner[z], planes), end),
                        traffic};
    auto walkAnywhere = [&] { emitWalk(code, formulas, plan, tile, thread); };
    if (!hasFastPath())
      return walkAnywhere();
    StreamPlan inner(stencil, tile.depth, stencil.interior);
    Formulas inside(code, host, known.intersect(stencil.interior));
    if (stencil.rank == 2) {
      // A tile at the rim is slower, so several blocks share it. Elsewhere the further ones idle.
      Value length =
          code.choose(isInInterior(inner, thread, corner), planes, code.divUp(planes, parts));
      // The first part comes last, since it is the one that has work in all tiles.
      Value part = code.sub(code.add(parts, -1), block.z);
      thread.first[z] = corner[z] = code.add(corner[z], code.mul(part, length));
      thread.end = code.min(code.add(corner[z], length), thread.end);
    }
    code.when(stencil.rank == 2 ? code.less(corner[z], thread.end) : nullptr, [&] {
      code.hurry(
          isInInterior(inner, thread, corner), [&] { emitWalk(code, inside, inner, tile, thread); },
          walkAnywhere);
    });
  }

  /// In three dimensions the tiles are so large that most of them touch a face.
  bool hasFastPath() const { return stencil.rank < 3 && formulas.isOpen(stencil.interior); }

  Code &code;
  KernelOp kernel;
  const Stencil &stencil;
  const StreamTile &tile;
  const Scope &host;
  isl::set known;
  StreamPlan plan;
  Formulas formulas;
  Values outer;
  DenseMap<Value, Mirror> mirrors;
  /// By a pointer, and the condition under which its mirror stands in for it.
  DenseMap<std::pair<Value, Value>, Value> pointers;
  /// By axis: the first point that a tile owns, and the number of tiles.
  std::array<Value, 3> origin, tiles;
  /// The planes of one tile, the end of all, and the blocks that share a tile at the rim.
  Value planes, end, parts;
};

} // namespace

LogicalResult emitStream(Code &code, KernelOp kernel, LoopOp loop, const Scope &host) {
  FailureOr<Stencil> stencil = findStencil(loop, markOf(loop));
  if (failed(stencil))
    return failure();
  FailureOr<StreamTile> tile = chooseTile(*stencil, markOf(loop), traitsAround(kernel).warpSize);
  if (succeeded(tile))
    Launcher(code, kernel, *stencil, *tile, host).run();
  return tile;
}

} // namespace gpuopt::skeleton
