#include "Copies.h"

#include "IndexSpace.h"

using namespace mlir;

namespace gpuopt {

/// The widest access of a thread.
constexpr int64_t vectorBytes = 16;
/// Longer copy loops are unrolled only this far.
constexpr int64_t maxUnrolledTurns = 32;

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
  const Digit &fastest = layout.digits.back();
  if (fastest.stride != 1 || fastest.arrayDim + 1 != layout.offsets.size())
    return 1;
  int64_t length = std::max<int64_t>(vectorBytes / elementBytesOf(array), 1);
  while (length > 1 && (fastest.size % length != 0 || layout.size() < length * threads ||
                        poly::constantValue(layout.offsets.back().mod(length)) != 0))
    length /= 2;
  return length;
}

/// Adds loops in which the threads of a block take the cells in turn, in the order of the array's
/// memory. Returns the cell that an iteration visits.
static isl::pw_multi_aff addBlockVisit(OpBuilder &builder, Location loc, const KernelShape &shape,
                                       const Copy &copy, const Twine &text) {
  const Layout &layout = copy.layout;
  unsigned depth = layout.lifetime.depth;
  // An asynchronous copy cannot scatter a vector over the rows of a transposed buffer.
  auto around = dyn_cast<LoopOp>(builder.getBlock()->getParentOp());
  bool isScattered =
      copy.isReversed && layout.digits.size() > 1 && around && around.getPipelineAttr();
  int64_t length = isScattered ? 1 : vectorLength(layout, copy.array, shape.threadCount());
  int64_t vectors = layout.size() / length;
  int64_t turns = llvm::divideCeilSigned(vectors, shape.threadCount());

  isl::space space = poly::setSpace(depth + 2);
  isl::aff vector =
      poly::dimension(space, depth).scale(shape.threadCount()).add(shape.threadNumber(space));
  SmallVector<isl::pw_aff> cell = leadingDims(space, depth);
  int64_t faster = vectors;
  for (auto [at, digit] : llvm::enumerate(layout.digits)) {
    bool isLast = at + 1 == layout.digits.size();
    int64_t size = isLast ? digit.size / length : digit.size;
    faster /= size;
    isl::aff value = vector.scale_down(faster).floor();
    if (at > 0)
      value = value.mod(size);
    cell.push_back(isLast ? value.scale(length).add(poly::dimension(space, depth + 1)) : value);
  }
  isl::pw_multi_aff visited = poly::tuple(space, cell);

  isl::set iterations = shape.forAllThreads(space.universe_set());
  iterations = confine(confine(iterations, depth, turns), depth + 1, length)
                   .intersect(vector.lt_set(poly::constant(space, vectors)));
  markUnrolled(addLoop(builder, loc, "copy.turn", turns), turns);
  markUnrolled(addLoop(builder, loc, "copy.lane", length), length);
  addStatement(builder, loc, iterations.intersect(copy.cells.preimage(visited)), text);
  return visited;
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
    isl::pw_multi_aff visited = addBlockVisit(builder, loc, shape, copy, text);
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
