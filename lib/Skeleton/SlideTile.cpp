// Cuts the tap loops of a convolution into chunks whose images fit shared memory, and lays those
// out so that a thread reads 16 bytes at once and the lanes of a warp meet in no bank.

#include "gpuopt/Skeleton/Slide.h"

#include "gpuopt/Analysis/Arrays.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace gpuopt::skeleton {
namespace {

constexpr int64_t maxThreads = 1024, maxPoints = 128, maxSize = 1 << 16;
/// What several blocks of a multiprocessor can each have, and what every chip allows one.
constexpr int64_t modestBytes = 44 << 10, maxBytes = 64 << 10;
/// The chunks of a chain's only tap, of its innermost one, and of the others.
constexpr int64_t loneChunk = 256, innerChunk = 32, outerChunk = 16;
/// The copies of the innermost tap where it is not unrolled fully, and the ops of all copies.
constexpr int64_t mostCopies = 16, mostOps = 4096;
constexpr int64_t readBytes = 16;

int64_t opsIn(Operation *node) {
  constexpr int64_t mathCost = 20;
  int64_t count = 1;
  for (StatementOp statement : statementsIn(node))
    statement.getBody()->walk([&](Operation *op) {
      count += op->getName().getDialectNamespace() == "math" ? mathCost : !isa<LoadOp, StoreOp>(op);
    });
  return count;
}

class ChainTiler {
public:
  ChainTiler(const Slide &slide, const Chain &chain, const SlideTile &tile)
      : slide(slide), chain(chain), tile(tile) {}

  /// Returns the bytes of the buffers.
  int64_t run(ChainTile &result, int64_t budget) {
    for (const Tap &tap : chain.taps) {
      int64_t usual = chain.taps.size() == 1       ? loneChunk
                      : &tap == &chain.taps.back() ? innerChunk
                                                   : outerChunk;
      chunks.push_back(tap.mostTrips.value_or(INT64_MAX) <= 2 * usual ? *tap.mostTrips : usual);
    }
    while (true) {
      for (auto [at, tap] : llvm::enumerate(chain.taps))
        if (tap.isFixed && chunks[at] < tap.mostTrips)
          std::fill_n(chunks.begin(), at, 1);
      chooseCopies();
      result = {chunks, copies, {}};
      int64_t bytes = 0;
      for (const Image &image : chain.images)
        bytes += result.buffers.emplace_back(layOut(image)).size * elementBytesOf(image.array);
      auto *outermost = llvm::find_if(chunks, [](int64_t chunk) { return chunk > 1; });
      if (bytes <= budget || outermost == chunks.end())
        return bytes;
      *outermost = static_cast<int64_t>(llvm::bit_floor<uint64_t>(*outermost - 1));
    }
  }

private:
  bool isWhole(size_t at) const {
    return chain.taps[at].isFixed && chunks[at] == chain.taps[at].mostTrips;
  }

  /// Whole loops are unrolled from the inside out, as far as the code stays small.
  void chooseCopies() {
    size_t last = chain.taps.size() - 1;
    int64_t room = std::max<int64_t>(mostOps / tile.points / opsIn(chain.taps[last].loop), 1);
    copies.assign(chunks.size(), 1);
    if (!isWhole(last) || chunks[last] > room) {
      // The iterations that are left over have copies of their own.
      int64_t most = std::min({mostCopies, chunks[last], std::max<int64_t>(room / 2, 1)});
      copies[last] = static_cast<int64_t>(llvm::bit_floor<uint64_t>(most));
      return;
    }
    for (size_t at : llvm::reverse(llvm::seq(chunks.size()))) {
      if (!isWhole(at) || chunks[at] > room)
        return;
      copies[at] = chunks[at];
      room /= chunks[at];
    }
  }

  Buffer layOut(const Image &image) const {
    Buffer buffer{{}, {}, 1, 0, std::max<int64_t>(readBytes / elementBytesOf(image.array), 1)};
    // A thread reads the longest runs along the dimension in which its own copies differ most.
    int64_t longest = 0;
    for (auto [dim, terms] : llvm::enumerate(image.dims)) {
      int64_t extent = 1, run = 1;
      for (auto [level, factor] : terms) {
        bool isTap = level >= slide.firstTap();
        size_t at = level - (isTap ? slide.firstTap() : slide.firstLevel());
        extent += std::abs(factor) * ((isTap ? chunks[at] : tile.sizes[at]) - 1);
        run += (isTap ? copies[at] : tile.patch[at]) - 1;
      }
      buffer.extents.push_back(extent);
      if (run >= longest)
        std::tie(longest, buffer.fastest) = std::pair(run, dim);
    }
    buffer.strides.resize(image.dims.size(), 1);
    // Rows an odd number of vectors apart begin in different banks.
    int64_t vectors = llvm::divideCeilSigned(buffer.extents[buffer.fastest], buffer.vector);
    buffer.size = (vectors | 1) * buffer.vector;
    for (size_t dim : llvm::reverse(llvm::seq(image.dims.size()))) {
      if (dim == buffer.fastest)
        continue;
      buffer.strides[dim] = buffer.size;
      buffer.size = std::min(buffer.size * buffer.extents[dim], int64_t{INT32_MAX});
    }
    return buffer;
  }

  const Slide &slide;
  const Chain &chain;
  const SlideTile &tile;
  SmallVector<int64_t> chunks, copies;
};

} // namespace

FailureOr<SlideTile> chooseTile(const Slide &slide, SkeletonAttr mark) {
  LoopOp loop = slide.band.front();
  SlideTile tile{SmallVector<int64_t>(mark.getSizes().asArrayRef()),
                 SmallVector<int64_t>(mark.getPatch().asArrayRef()),
                 1,
                 1,
                 0,
                 {}};
  if (tile.patch.empty())
    tile.patch.assign(tile.sizes.size(), 1);
  if (tile.sizes.size() != slide.band.size() || tile.patch.size() != slide.band.size())
    return refuse(loop, mark)
           << "give a size, and an entry of the patch, for each of its parallel "
           << "loops, which are "
           << llvm::join(llvm::map_range(slide.band, [](LoopOp one) { return one.getName(); }),
                         ", ");
  for (auto [size, patch] : llvm::zip_equal(tile.sizes, tile.patch)) {
    if (size < 1 || size > maxSize || patch < 1 || size % patch != 0)
      return refuse(loop, mark) << "a size must be 1 to " << maxSize
                                << ", and a multiple of its entry of the patch";
    tile.threads = std::min(tile.threads * (size / patch), maxSize * maxSize);
    tile.points = std::min(tile.points * patch, maxSize * maxSize);
  }
  if (tile.threads > maxThreads || tile.points > maxPoints)
    return refuse(loop, mark) << "a block would have " << tile.threads << " threads with "
                              << tile.points << " points each, but the limits are " << maxThreads
                              << " and " << maxPoints;
  for (const Chain &chain : slide.chains)
    tile.sharedBytes +=
        ChainTiler(slide, chain, tile)
            .run(tile.chains.emplace_back(), modestBytes / std::ssize(slide.chains));
  if (tile.sharedBytes > maxBytes)
    return refuse(loop, mark) << "its tiles would take " << tile.sharedBytes
                              << " bytes of shared memory, but the limit is " << maxBytes
                              << "; lower the sizes";
  return tile;
}

std::string describe(const Slide &slide, const SlideTile &tile) {
  auto product = [](ArrayRef<int64_t> factors) {
    return llvm::join(llvm::map_range(factors, [](int64_t n) { return std::to_string(n); }), " x ");
  };
  llvm::SetVector<StringRef> arrays;
  for (const Chain &chain : slide.chains)
    for (const Image &image : chain.images)
      arrays.insert(arrayName(image.array));
  return "tiles of " + product(tile.sizes) + ", " + product(tile.patch) + " a thread" +
         (arrays.empty() ? "" : ", " + llvm::join(arrays, " and ") + " in shared memory");
}

} // namespace gpuopt::skeleton
