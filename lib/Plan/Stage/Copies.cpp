// The loops that fill a buffer or copy it back. A thread copies its own registers, and the threads
// of a block share out a shared buffer so that neighbours touch neighbouring addresses.

#include "Copies.h"

#include "gpuopt/Chips/PlanTraits.h"
#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Support/Log.h"

using namespace mlir;

namespace gpuopt {

/// The widest access of a thread.
constexpr int64_t vectorBytes = 16;
/// Longer copy loops are unrolled only this far.
constexpr int64_t maxUnrolledTurns = 32;
/// A thread with more elements to fetch copies them asynchronously, which takes no registers.
constexpr int64_t maxLoadsInFlight = 16;

static void markUnrolled(LoopOp loop, int64_t extent) {
  if (extent <= maxUnrolledTurns)
    loop.setVectorize(true);
  else
    loop.setUnroll(maxUnrolledTurns / 4);
}

StatementOp addThreadVisit(OpBuilder &builder, Location loc, const Layout &layout,
                           const isl::set &cells, const Twine &text) {
  for (auto [at, digit] : llvm::enumerate(layout.digits))
    markUnrolled(addLoop(builder, loc, "cell." + Twine(at), digit.size), digit.size);
  return addStatement(builder, loc, cells, text);
}

/// How many neighbouring elements a thread takes at once. Unless wide accesses can be aligned, one
/// at a time is best, since a warp then covers consecutive addresses.
static int64_t vectorLength(const Layout &layout, Value array, int64_t threads) {
  if (layout.digits.empty())
    return 1;
  const BufferDigit &fastest = layout.digits.back();
  if (fastest.stride != 1 || fastest.arrayDim + 1 != layout.offsets.size())
    return 1;
  int64_t length = std::max<int64_t>(vectorBytes / elementBytesOf(array), 1);
  while (length > 1 && (fastest.size % length != 0 || layout.size() < length * threads ||
                        poly::constantValue(layout.offsets.back().mod(length)) != 0))
    length /= 2;
  return length;
}

namespace {

/// How the threads of a block share out a buffer. In each turn, `groups` groups of threads take one
/// run of the fastest digit each, in `steps` steps.
struct Distribution {
  int64_t groups;
  int64_t runs;
  /// The length of a run, and how many of them make up the fastest digit.
  int64_t length;
  int64_t runsInRow;
  int64_t steps;

  int64_t turns() const { return llvm::divideCeilSigned(runs, groups); }
};

} // namespace

/// A thread takes a vector. Long rows that do not divide among the threads go to a warp each
/// instead, so that no address needs a division.
static Distribution distribute(const Copy &copy, int64_t threads, bool isAsynchronous) {
  const Layout &layout = copy.layout;
  // An asynchronous copy cannot scatter a vector over the rows of a transposed buffer.
  bool isScattered = isAsynchronous && copy.isReversed && layout.digits.size() > 1;
  int64_t length = isScattered ? 1 : vectorLength(layout, copy.array, threads);
  int64_t row = layout.digits.empty() ? 1 : layout.digits.back().size;
  int64_t lanes = traitsAround(copy.buffer.getDefiningOp()).warpSize;
  int64_t steps = llvm::divideCeilSigned(row, lanes);
  bool fillsWarps = 4 * steps * lanes <= 5 * row;
  if (length == 1 && layout.digits.size() > 1 && threads % lanes == 0 && fillsWarps &&
      threads % row != 0 && row % threads != 0)
    return {threads / lanes, layout.size() / row, row, 1, steps};
  return {threads, layout.size() / length, length, row / length, length};
}

/// Adds loops in which the threads of a block take the cells in turn, in the order of the array's
/// memory. Returns the cell that an iteration visits.
static isl::pw_multi_aff addBlockVisit(OpBuilder &builder, Location loc, const KernelShape &shape,
                                       const Copy &copy, const Distribution &distribution,
                                       const Twine &text) {
  const Layout &layout = copy.layout;
  unsigned depth = layout.lifetime.depth;
  isl::space space = poly::setSpace(depth + 2);
  assert(shape.threadCount() % distribution.groups == 0 && "the groups have one size");
  int64_t groupSize = shape.threadCount() / distribution.groups;
  isl::aff thread = shape.threadNumber(space);
  isl::aff run = poly::dimension(space, depth)
                     .scale(distribution.groups)
                     .add(thread.scale_down(groupSize).floor());
  isl::aff inRun = poly::dimension(space, depth + 1).scale(groupSize).add(thread.mod(groupSize));

  SmallVector<isl::pw_aff> cell = leadingDims(space, depth);
  int64_t faster = distribution.runs;
  for (auto [at, digit] : llvm::enumerate(layout.digits)) {
    bool isLast = at + 1 == layout.digits.size();
    int64_t size = isLast ? distribution.runsInRow : digit.size;
    faster /= size;
    isl::aff value = run.scale_down(faster).floor();
    if (at > 0)
      value = value.mod(size);
    cell.push_back(isLast ? value.scale(distribution.length).add(inRun) : value);
  }
  isl::pw_multi_aff visited = poly::tuple(space, cell);

  isl::set iterations = shape.forAllThreads(space.universe_set());
  iterations =
      confine(confine(iterations, depth, distribution.turns()), depth + 1, distribution.steps)
          .intersect(run.lt_set(poly::constant(space, distribution.runs)))
          .intersect(inRun.lt_set(poly::constant(space, distribution.length)));
  markUnrolled(addLoop(builder, loc, "copy.turn", distribution.turns()), distribution.turns());
  markUnrolled(addLoop(builder, loc, "copy.lane", distribution.steps), distribution.steps);
  addStatement(builder, loc, iterations.intersect(copy.cells.preimage(visited)), text)
      ->setAttr(attr::blockCopy, builder.getUnitAttr());
  return visited;
}

bool isBlockCopy(StatementOp statement) { return statement->hasAttr(attr::blockCopy); }

/// Each load of such a copy has a guard of its own, and would wait for the one before.
static bool isTriangular(const Copy &copy) {
  unsigned rank = copy.cells.tuple_dim();
  return copy.layout.digits.size() > 1 && !copy.cells.involves_locals() &&
         !eliminate(copy.cells, {rank - 1})
              .intersect(eliminate(copy.cells, {rank - 2}))
              .is_subset(copy.cells);
}

static bool isInPipeline(Block *block) {
  return llvm::any_of(loopsAround(&block->front()), [](LoopOp loop) { return loop.getPipeline(); });
}

/// Lets the fill that ends at `builder` run asynchronously, and waits for all of it.
static void addAwait(OpBuilder builder, Location loc, const KernelShape &shape, const Copy &copy) {
  isl::set fillings = shape.forAllThreads(poly::prefix(copy.cells, copy.layout.lifetime.depth));
  addStatement(builder, loc, fillings, "wait for that copy");
  AwaitOp::create(builder, loc, 0, copy.buffer)->setAttr(attr::unasked, builder.getUnitAttr());
}

void addCopy(OpBuilder &builder, Location loc, const KernelShape &shape, const Copy &copy) {
  if (copy.cells.is_empty())
    return;
  OpBuilder::InsertionGuard guard(builder);
  bool isShared = isBufferIn(copy.buffer, Memory::shared);
  bool isFill = copy.direction == Direction::read;
  std::string text = ("copy " + arrayName(copy.array) + (isFill ? " to " : " back from ") +
                      (isShared ? "shared memory" : "registers"))
                         .str();

  SmallVector<isl::pw_aff> digits = poly::results(copy.layout.position());
  if (copy.isReversed)
    std::ranges::reverse(digits);
  isl::pw_multi_aff position = poly::tuple(copy.layout.cellSpace(), digits);
  isl::pw_multi_aff element = copy.layout.element();
  if (isShared) {
    bool isPipelined = isInPipeline(builder.getBlock());
    Distribution distribution = distribute(copy, shape.threadCount(), isPipelined);
    logDecision(loc, "{0}: thread groups {1}, run length {2}, turns {3}", text, distribution.groups,
                distribution.length, distribution.turns());
    OpBuilder after = builder;
    isl::pw_multi_aff visited = addBlockVisit(builder, loc, shape, copy, distribution, text);
    int64_t loads = distribution.turns() * distribution.steps;
    bool isLong = distribution.groups != shape.threadCount() && loads > maxLoadsInFlight;
    if (copy.isSoleWriter && !isPipelined && !copy.isReversed &&
        (isLong || (loads > 2 && isTriangular(copy))))
      addAwait(after, loc, shape, copy);
    position = position.pullback(visited);
    element = element.pullback(visited);
  } else {
    addThreadVisit(builder, loc, copy.layout, copy.cells, text);
  }
  if (isFill)
    addStore(builder, loc, addLoad(builder, loc, copy.array, element), copy.buffer, position);
  else
    addStore(builder, loc, addLoad(builder, loc, copy.buffer, position), copy.array, element);
}

} // namespace gpuopt
