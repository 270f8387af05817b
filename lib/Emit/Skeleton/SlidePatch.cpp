#include "SlidePatch.h"

#include "gpuopt/Plan/IndexSpace.h"

using namespace mlir;

namespace gpuopt::skeleton {

static isl::set anyIteration(KernelOp kernel) {
  unsigned rank = 0;
  for (StatementOp statement : statementsIn(kernel))
    rank = std::max(rank, depthOf(statement));
  return poly::setSpace(rank).universe_set().intersect_params(
      contextOf(kernel->getParentOfType<NestOp>()));
}

SlidePatch::SlidePatch(Code &code, KernelOp kernel, const Slide &slide, const SlideTile &tile,
                       const Scope &host)
    : code(code), kernel(kernel), slide(slide), tile(tile),
      formulas(code, host, anyIteration(kernel)), outer(outerIndices(slide.band.front(), host)) {}

void SlidePatch::emitLaunch() {
  Values origins, tiles;
  Value blocks = code.index(1);
  for (auto [at, size] : llvm::enumerate(tile.sizes)) {
    Span span = spanOf(slide.points, outer.size(), outer.size() + at);
    origins.push_back(formulas.value(span.first, outer));
    lasts.push_back(formulas.value(span.last, outer));
    tiles.push_back(
        code.divUp(code.sub(code.add(lasts.back(), 1), origins.back()), code.index(size)));
    blocks = code.mul(blocks, tiles.back());
  }
  launch = code.launch(kernel, blocks, tile.threads);
  for (Value index : outer)
    chunks.push_back({index, code.index(1), 1});
  chunks.resize(slide.firstTap());
  places.resize(slide.firstTap());
  Value block = launch.getBlockIds().x, thread = launch.getThreadIds().x;
  for (unsigned at : slide.byStride) {
    bool isSlowest = at == slide.byStride.back();
    Value threads = code.index(tile.sizes[at] / tile.patch[at]);
    Value number = isSlowest ? block : code.rem(block, tiles[at]);
    chunks[outer.size() + at] = {code.add(code.mul(number, tile.sizes[at]), origins[at]),
                                 code.index(tile.sizes[at]), tile.sizes[at]};
    chunks[outer.size() + at].last = lasts[at];
    places[outer.size() + at].base = code.mul(code.rem(thread, threads), tile.patch[at]);
    block = code.div(block, tiles[at]);
    thread = code.div(thread, threads);
  }
}

void SlidePatch::visit(int64_t point) {
  for (unsigned at : slide.byStride) {
    places[outer.size() + at].offset = point % tile.patch[at];
    point /= tile.patch[at];
  }
}

Values SlidePatch::coordinates(unsigned depth) {
  Values point;
  for (auto [chunk, place] : llvm::zip(ArrayRef(chunks).take_front(depth), places))
    point.push_back(
        code.add(place.base ? code.add(chunk.first, place.base) : chunk.first, place.offset));
  return point;
}

void SlidePatch::move(const Accumulator &accumulator, ValueRange cells, bool writes) {
  const isl::set &where = writes ? accumulator.stored : accumulator.loaded;
  if (where.is_empty())
    return;
  int64_t run = tile.patch[slide.byStride.front()];
  for (int64_t first = 0; first < tile.points; first += run) {
    SmallVector<Values, 0> points;
    for (int64_t point : llvm::seq(first, first + run)) {
      visit(point);
      points.push_back(coordinates(slide.firstTap()));
    }
    auto each = [&](bool isTested) {
      for (auto [point, cell] : llvm::zip(points, cells.drop_front(first)))
        code.when(isTested ? formulas.holds(where, point) : nullptr, [&] {
          Values subscripts = formulas.values(accumulator.element, point);
          if (writes)
            code.store(memref::LoadOp::create(code, cell), accumulator.array, subscripts);
          else
            memref::StoreOp::create(code, code.load(accumulator.array, subscripts), cell);
        });
      return Values();
    };
    if (run == 1)
      each(true);
    else
      code.branch(
          formulas.holdsAll(where, points), {}, [&] { return each(false); },
          [&] { return each(true); });
  }
}

} // namespace gpuopt::skeleton
