// The kernels of `wavefront` and `line_sweep`. In both a thread has one place along each loop of
// the band, and runs through a tile's last loop in shared memory.

#include "Tiles.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt::skeleton {
namespace {

/// Within so many steps along a line, what one step stores reaches the next in a register.
constexpr int64_t lineUnrolling = 8;

/// The tiles that cover a set along one of its dimensions.
struct Tiling {
  Value first, end, count;
};

Tiling tileAlong(Code &code, TileEmitter &tiles, const isl::set &set, size_t at, int64_t size) {
  Span span = spanOf(set, tiles.outer.size(), tiles.outer.size() + at);
  Value first = tiles.formulas.value(span.first, tiles.outer);
  Value end = code.add(tiles.formulas.value(span.last, tiles.outer), 1);
  return {first, end, code.divUp(code.sub(end, first), code.index(size))};
}

/// The corners from which a tile reaches `points`.
isl::set cornersOf(const isl::set &points, ArrayRef<int64_t> sizes) {
  unsigned rank = points.tuple_dim();
  isl::space space = poly::setSpace(rank + sizes.size());
  isl::set pairs = space.universe_set();
  SmallVector<isl::pw_aff> point = leadingDims(space, rank);
  for (auto [at, size] : llvm::enumerate(sizes)) {
    pairs = confine(pairs, rank + at, size);
    isl::pw_aff &coordinate = point[rank - sizes.size() + at];
    coordinate = coordinate.add(poly::dimension(space, rank + at));
  }
  return poly::withoutDivisions(
             poly::prefix(pairs.intersect(points.preimage(poly::tuple(space, point))), rank))
      .coalesce();
}

/// A launch runs the tiles whose numbers have one sum, and a step of a block the points of its tile
/// whose places have. No dependence joins either, since none falls along any coordinate.
void emitWavefronts(Code &code, TileEmitter &tiles, const Recurrence &recurrence) {
  const Phase &phase = recurrence.phases.front();
  ArrayRef<int64_t> sizes = recurrence.sizes;
  SmallVector<Tiling> tilings;
  Value waves = code.index(1);
  for (auto [at, size] : llvm::enumerate(sizes)) {
    tilings.push_back(tileAlong(code, tiles, phase.points, at, size));
    waves = code.add(waves, code.add(tilings.back().count, -1));
  }
  isl::set corners = cornersOf(phase.points, sizes);

  auto emitTile = [&](ValueRange corner) {
    tiles.fill(phase, corner);
    Value lag = code.index(0);
    for (Value place : tiles.own)
      lag = code.add(lag, place);
    int64_t steps = llvm::sum_of(sizes) - std::ssize(sizes) + 1;
    code.loop(code.index(0), code.index(steps), 1, {}, [&](Value step, ValueRange) {
      Values places = tiles.own;
      places.push_back(code.sub(step, lag));
      Value isInTile = code.both(code.atMost(code.index(0), places.back()),
                                 code.less(places.back(), code.index(sizes.back())));
      code.when(code.both(tiles.isWorker, isInTile), [&] {
        for (StatementOp statement : statementsIn(phase.loop))
          tiles.run(statement, recurrence.instances.at(statement).first, &phase, corner, places);
      });
      gpu::BarrierOp::create(code);
      return Values();
    });
    tiles.drain(phase, corner);
    tiles.finish();
  };
  code.loop(code.index(0), waves, 1, {}, [&](Value wave, ValueRange) {
    OpBuilder::InsertionGuard guard(code);
    Values grid;
    for (const Tiling &tiling : llvm::reverse(ArrayRef(tilings).drop_back()))
      grid.push_back(tiling.count);
    tiles.launch(grid);
    Values corner = tiles.outer;
    for (auto [at, tiling] : llvm::enumerate(tilings)) {
      Value number =
          at < grid.size() ? tiles.launched.getBody().getArgument(grid.size() - 1 - at) : wave;
      corner.push_back(code.add(code.mul(number, sizes[at]), tiling.first));
      wave = code.sub(wave, number);
    }
    code.when(tiles.formulas.holds(corners, corner), [&] { emitTile(corner); });
    return Values();
  });
}

void emitLines(Code &code, TileEmitter &tiles, const Recurrence &recurrence) {
  ArrayRef<int64_t> sizes = recurrence.sizes;
  SmallVector<Tiling> across, along;
  Value blocks = code.index(1);
  for (auto [at, size] : llvm::enumerate(sizes.drop_back())) {
    across.push_back(tileAlong(code, tiles, recurrence.points, at, size));
    blocks = code.mul(blocks, across.back().count);
  }
  for (const Phase &phase : recurrence.phases)
    along.push_back(tileAlong(code, tiles, phase.points, across.size(), sizes.back()));

  OpBuilder::InsertionGuard guard(code);
  tiles.launch(blocks);
  unsigned depth = tiles.outer.size() + across.size();
  Values corner = tiles.outer;
  corner.resize(depth);
  Values line = corner;
  Value block = tiles.launched.getBlockIds().x;
  for (size_t at : llvm::reverse(llvm::seq(across.size()))) {
    Value number = at == 0 ? block : code.rem(block, across[at].count);
    block = code.div(block, across[at].count);
    corner[tiles.outer.size() + at] = code.add(code.mul(number, sizes[at]), across[at].first);
    line[tiles.outer.size() + at] = code.add(corner[tiles.outer.size() + at], tiles.own[at]);
  }
  Value hasLine = code.both(tiles.isWorker, tiles.formulas.holds(recurrence.points, line));

  auto emitPhase = [&](const Phase &phase, const Tiling &tiling) {
    Span span = spanOf(phase.points, tiles.outer.size(), depth);
    isl::space space = phase.points.space();
    isl::pw_aff index = poly::dimension(space, depth);
    isl::set visited = widen(recurrence.points, depth + 1)
                           .intersect(index.ge_set(widen(span.first, space)))
                           .intersect(index.le_set(widen(span.last, space)));
    code.loop(tiling.first, tiling.end, sizes.back(), {}, [&](Value first, ValueRange) {
      Values start = corner;
      start.push_back(first);
      tiles.fill(phase, start);
      code.when(hasLine, [&] {
        Value count = code.min(code.sub(tiling.end, first), code.index(sizes.back()));
        code.loop(code.index(0), count, 1, {}, [&](Value place, ValueRange) {
          Values places = tiles.own;
          places.push_back(place);
          for (StatementOp statement : statementsIn(phase.loop))
            tiles.run(statement, recurrence.instances.at(statement).first.gist(visited), &phase,
                      start, places);
          return Values();
        });
        std::prev(code.getInsertionPoint())
            ->setAttr(attr::unroll, code.getI64IntegerAttr(lineUnrolling));
      });
      tiles.drain(phase, start);
      return Values();
    });
    gpu::BarrierOp::create(code);
  };
  size_t next = 0;
  for (Operation &node : *LoopOp(recurrence.band.back()).getBody()) {
    if (auto statement = dyn_cast<StatementOp>(node)) {
      code.when(tiles.isWorker, [&] {
        tiles.run(statement, recurrence.instances.at(statement).first, nullptr, corner, tiles.own);
      });
      continue;
    }
    emitPhase(recurrence.phases[next], along[next]);
    ++next;
  }
}

} // namespace

LogicalResult emitRecurrence(Code &code, KernelOp kernel, LoopOp loop, const Scope &host) {
  FailureOr<Recurrence> recurrence = findRecurrence(loop, markOf(loop));
  if (failed(recurrence))
    return failure();
  logDecision(kernel.getLoc(), "{0}", describe(*recurrence));
  TileEmitter tiles(code, kernel, *recurrence, host);
  if (markOf(loop).getKind() == SkeletonKind::wavefront)
    emitWavefronts(code, tiles, *recurrence);
  else
    emitLines(code, tiles, *recurrence);
  return success();
}

} // namespace gpuopt::skeleton
