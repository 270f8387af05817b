#include "SkeletonQueries.h"

#include "Values.h"
#include "gpuopt/Schedule/Skeleton.h"
#include "gpuopt/Skeleton/Slide.h"
#include "gpuopt/Skeleton/StreamPlan.h"

using namespace mlir;
using namespace gpuopt::skeleton;

namespace gpuopt::recipe {

static SkeletonAttr markFor(LoopOp loop, SkeletonKind kind, ArrayAttr request) {
  return scheduling::makeMark(kind, loop.getNameAttr(), cast<IntegerAttr>(request[0]).getInt(),
                              cast<ArrayAttr>(request[1]), cast<ArrayAttr>(request[2]),
                              loop.getLoc());
}

/// The counts are those of one launch: `kept` words in a thread's registers, and for each point of
/// a tile the `operations` and the `exchanged` words.
static Attribute describeTile(const Stencil &stencil, SkeletonAttr mark) {
  Record record(mark.getContext());
  FailureOr<StreamTile> tile = chooseTile(stencil, mark);
  if (failed(tile))
    return record.done();
  StreamPlan plan(stencil, tile->depth, stencil.space().universe_set());
  StreamState state(plan, *tile);
  return record.number("steps", tile->depth * stencil.period)
      .number("threads", tile->lanes * tile->warps)
      .number("points", tile->extent(x) * tile->extent(y))
      .number("owned", tile->owned(x) * tile->owned(y))
      .number("kept", state.keptWords)
      .number("exchanged", state.exchangedWords)
      .number("shared", state.sharedBytes)
      .number("operations", operationsOf(plan))
      .number("warm_up", plan.end - plan.begin)
      .done();
}

/// For each point, a launch `loads` and `stores` so many bytes, and a step makes `reads` of fields.
static void addFacts(Record &record, const Stencil &stencil) {
  int64_t widest = 0, loads = 0, stores = 0;
  for (const Field &field : stencil.fields) {
    if (field.role == Field::Role::local)
      continue;
    int64_t bytes = byteSize(field.type());
    widest = std::max(widest, bytes);
    loads += field.role == Field::Role::transient ? 0 : bytes;
    stores += field.role == Field::Role::carried ? bytes : 0;
  }
  StreamPlan plan(stencil, 1, stencil.space().universe_set());
  record.number("rank", stencil.rank)
      .number("period", stencil.period)
      .number("bytes", widest)
      .number("loads", loads)
      .number("stores", stores)
      .numbers("halo", stencil.axes(), [&](Axis axis) { return plan.halo.along(axis); });
}

/// By position in the `band`: the tap that a loop `slides` along, counted from the innermost, or 0,
/// and how many sliding `windows` vary with it. `direct` counts the reads at taps that no image
/// serves.
static void addFacts(Record &record, const Slide &slide) {
  SmallVector<int64_t> slides(slide.band.size()), windows(slide.band.size());
  const Chain &chain = slide.chains.front();
  for (const Image &image : chain.images) {
    if (llvm::all_of(image.dims, [](ArrayRef<Term> terms) { return terms.size() == 1; }))
      continue;
    for (ArrayRef<Term> terms : image.dims) {
      if (terms.front().level >= slide.firstTap())
        continue;
      unsigned at = terms.front().level - slide.firstLevel();
      ++windows[at];
      if (terms.size() > 1)
        slides[at] = std::ssize(chain.taps) + slide.firstTap() - terms.back().level;
    }
  }
  int64_t direct = 0;
  for (const auto &[statement, work] : slide.work)
    for (const auto &[op, use] : work.uses)
      direct += !use.image && !use.accumulator &&
                involvesDims(use.element, slide.firstTap(), depthOf(op) - slide.firstTap());
  record.numbers("slides", slides, std::identity())
      .numbers("windows", windows, std::identity())
      .numbers("by_stride", slide.byStride, [](unsigned at) { return at + 1; })
      .number("accumulators", std::ssize(slide.accumulators))
      .number("direct", direct);
}

Attribute describeSkeletons(LoopOp loop, SkeletonKind kind, ArrayAttr requests) {
  ScopedDiagnosticHandler silence(loop.getContext(), [](Diagnostic &) {});
  SkeletonAttr mark = scheduling::makeMark(kind, loop.getNameAttr(), 1, {}, {}, loop.getLoc());
  Record record(loop.getContext());
  if (kind == SkeletonKind::slide) {
    if (FailureOr<Slide> slide = findSlide(loop, mark); succeeded(slide))
      addFacts(record, *slide);
  } else if (FailureOr<Stencil> stencil = findStencil(loop, mark); succeeded(stencil)) {
    addFacts(record, *stencil);
    SmallVector<Attribute> tiles;
    for (ArrayAttr request : requests.getAsRange<ArrayAttr>())
      tiles.push_back(describeTile(*stencil, markFor(loop, kind, request)));
    record.list("tiles", tiles);
  }
  return record.done();
}

} // namespace gpuopt::recipe
