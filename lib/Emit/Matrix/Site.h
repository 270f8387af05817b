// What all parts of a product's code share: where it stands, its slabs in shared memory, and short
// ways to write index arithmetic, loops and branches.

#ifndef GPUOPT_EMIT_MATRIX_SITE_H
#define GPUOPT_EMIT_MATRIX_SITE_H

#include "LoopBounds.h"
#include "Matrix/Products.h"
#include "gpuopt/Plan/TileProduct.h"
#include "mlir/IR/IRMapping.h"

namespace gpuopt::matrix {

/// An index that is not negative where it is divided.
struct Index {
  Index operator+(Index other) const;
  Index operator+(int64_t addend) const;
  Index operator*(int64_t factor) const;
  Index operator/(int64_t divisor) const;
  Index operator%(int64_t divisor) const;
  Index operator^(Index other) const;
  mlir::Value operator<(Index other) const;
  mlir::Value operator<(int64_t limit) const;

  mlir::ImplicitLocOpBuilder *builder;
  mlir::Value value;
};

using Values = llvm::SmallVector<mlir::Value>;

enum class Unrolling : uint8_t {
  none,
  full,
  /// Fully, and the neighbouring accesses merge.
  merged
};

class Site {
public:
  Site(mlir::OpBuilder &at, const TileProduct &product, const KernelShape &shape, Scope scope,
       const mlir::IRMapping &buffers, Leases &leases);

  /// Emits the number of slabs. It fails if a loop of the sum has no end.
  mlir::LogicalResult countSlabs(Domains &domains);
  /// Adds a buffer to the launch, unless an earlier loop has left one.
  mlir::Value addShared(llvm::StringRef name, int64_t elements, mlir::Type element);

  Index constant(int64_t value);
  Index index(mlir::Value value) { return {&builder, value}; }
  /// How far along `axis` the lane or the register `number` lies.
  Index positionOf(const Digits &digits, Axis axis, Index number);

  /// The scope in which the outer loops of the sum have the indices of the slab `number`.
  Scope atSlab(Index number);
  /// What is known there.
  isl::set slabFacts() const;
  /// Gives the loops of `axis` the indices of `base + inRun`, where `inRun` adds to the last alone.
  void bind(Scope &inner, Axis axis, Index base, Index inRun) const;
  /// The indices of the loops of `axis`, for the positions below `extent`. Of the sum, only the
  /// innermost loop counts.
  isl::set boxOf(Axis axis, int64_t extent) const;
  /// Lets the indices of `axis`, in the same sense, take any value.
  isl::set hide(isl::set set, Axis axis) const;

  /// Emits those bounds inside the product that the indices in `inner` decide.
  Scope withInnerBounds(Scope inner);
  bool hasInnerBounds() const { return !innerBounds.empty(); }

  /// The indices at which the statement reads a slab's factor.
  isl::set validFor(const Slab &slab) const;

  /// The element of a slab's buffer, in the stage `place`, that is number `along` of a line.
  Index cellOf(const Slab &slab, Index place, Index line, Index along) const;
  mlir::Value bufferOf(const Slab &slab) const { return slabBuffers[&slab - product.slabs.data()]; }

  Values repeat(Index count, Unrolling unrolling, mlir::ValueRange carried,
                llvm::function_ref<Values(Index, Values)> body);
  void repeat(Index count, Unrolling unrolling, llvm::function_ref<void(Index)> body);
  void when(mlir::Value condition, llvm::function_ref<void()> then,
            llvm::function_ref<void()> otherwise = nullptr);
  void when(const isl::set &condition, const Scope &inner, llvm::function_ref<void()> then,
            llvm::function_ref<void()> otherwise = nullptr);
  /// Both branches give values of the types of `like`.
  Values choose(mlir::Value condition, mlir::ValueRange like, llvm::function_ref<Values()> then,
                llvm::function_ref<Values()> otherwise);
  mlir::Value test(const isl::set &condition, const Scope &inner);

  mlir::ImplicitLocOpBuilder builder;
  const TileProduct &product;
  const KernelShape &shape;
  const Scope scope;
  const mlir::IRMapping &buffers;
  const int64_t stages;
  Index thread, slabCount;

private:
  struct OuterLoop {
    std::string name;
    mlir::Value first, count;
    isl::set facts;
  };

  llvm::ArrayRef<LoopOp> loopsOf(Axis axis) const;

  Leases &leases;
  llvm::SmallVector<OuterLoop, 2> outerLoops;
  llvm::SmallVector<BoundSite> innerBounds;
  Values slabBuffers;
};

/// A factor's value as shared memory holds it, but for the rounding to `tf32`.
mlir::Value asStaged(mlir::ImplicitLocOpBuilder &builder, const Slab &slab, mlir::Value value);

/// The value of a held factor, from the thread's register `number`.
mlir::Value readHeld(Site &site, const Slab &slab, Index number);

/// Where a slab lies when its product is at the stage `place`.
Index placeOf(const Slab &slab, Index place);

/// Rounds a float to the nearest `tf32`, whose last bits are left for the unit to drop.
mlir::Value roundToTF32(mlir::ImplicitLocOpBuilder &builder, mlir::Value value);

} // namespace gpuopt::matrix

#endif
