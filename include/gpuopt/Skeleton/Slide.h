// A nest seen as a convolution: a band of parallel loops over points, each of which runs chains of
// loops over taps, and updates a few values of its own.
//
// The sets and functions of a statement are on its *coordinates*. These are the indices of its
// loops, except that a tap loop which moves along with a point counts from that point.

#ifndef GPUOPT_SKELETON_SLIDE_H
#define GPUOPT_SKELETON_SLIDE_H

#include "gpuopt/Skeleton/Mark.h"
#include "gpuopt/Skeleton/Sets.h"

namespace gpuopt::skeleton {

/// A variable, or an element of a written array, that belongs to one point.
struct Accumulator {
  mlir::Value array;
  /// On the coordinates of the band.
  isl::pw_multi_aff element;
  /// The points that load it first and those that store it last. A variable has none.
  isl::set loaded, stored;
};

/// `factor` times the coordinate at `level`.
struct Term {
  unsigned level;
  int64_t factor;
  bool operator==(const Term &) const = default;
};

/// What the taps of a chain read of an array. Each dimension is one loop, or the sum of a point's
/// and a tap's term, so that points share elements. Clamps and wraps apply when it is filled.
struct Image {
  mlir::Value array;
  mlir::Location loc;
  /// In the order of the array's subscripts. A tap's term comes last.
  llvm::SmallVector<llvm::SmallVector<Term, 2>> dims;
  /// On the outer indices and those dimensions: what is read, and which element that is.
  isl::set needed;
  isl::pw_multi_aff element;
  /// The read, if it has indirect subscripts, and the counters of an instance that reads a cell.
  mlir::Operation *computed = nullptr;
  std::optional<isl::pw_multi_aff> reader = std::nullopt;
};

/// How an access is served. A read with neither number goes to global memory.
struct Use {
  std::optional<unsigned> accumulator, image;
  /// For global memory: the element, and where it may be read ahead, if it may.
  isl::pw_multi_aff element;
  std::optional<isl::set> exists;
};

struct Work {
  isl::set domain;
  /// The statement's indices.
  isl::pw_multi_aff indices;
  /// What remains to be tested of the domain, for any point of the band and for one of the
  /// interior.
  isl::set guard, innerGuard;
  llvm::DenseMap<mlir::Operation *, Use> uses{};
};

struct Tap {
  LoopOp loop;
  /// Of its coordinate, by the outer indices.
  Span span;
  std::optional<int64_t> mostTrips;
  /// Whether it always has that many.
  bool isFixed;
};

/// Loops that hold one another, with statements before and after each.
struct Chain {
  llvm::SmallVector<Tap, 0> taps;
  std::vector<Image> images;
};

struct Slide {
  unsigned firstLevel() const { return depthOf(band.front()); }
  unsigned firstTap() const { return firstLevel() + band.size(); }

  llvm::SmallVector<LoopOp> band;
  /// The positions in the band, from the one along which results lie closest together.
  llvm::SmallVector<unsigned> byStride;
  /// The points that have any work, and a convex part of them that have all their taps.
  isl::set points, interior;
  std::vector<Accumulator> accumulators;
  std::vector<Chain> chains;
  llvm::DenseMap<mlir::Operation *, Work> work;
};

mlir::FailureOr<Slide> findSlide(LoopOp loop, SkeletonAttr mark);

/// Where an image lies in shared memory.
struct Buffer {
  /// For each of the image's dimensions.
  llvm::SmallVector<int64_t> extents, strides;
  int64_t size;
  /// The dimension of stride 1, and how many of its elements a thread reads at once.
  unsigned fastest;
  int64_t vector;
};

struct ChainTile {
  /// For each tap: how many iterations one filling of the buffers serves, and how many copies of
  /// its body there are.
  llvm::SmallVector<int64_t> chunks, copies;
  llvm::SmallVector<Buffer, 0> buffers;
};

struct SlideTile {
  /// For each loop of the band: the points of a block, and those of a thread.
  llvm::SmallVector<int64_t> sizes, patch;
  int64_t threads, points, sharedBytes;
  llvm::SmallVector<ChainTile, 0> chains;
};

mlir::FailureOr<SlideTile> chooseTile(const Slide &slide, SkeletonAttr mark);
std::string describe(const Slide &slide, const SlideTile &tile);

} // namespace gpuopt::skeleton

#endif
