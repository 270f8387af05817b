// Chooses the instruction of a tile, and how the threads of a block share it.

#ifndef GPUOPT_PLAN_MATRIX_SELECTION_H
#define GPUOPT_PLAN_MATRIX_SELECTION_H

#include "gpuopt/Chips/PlanTraits.h"
#include "gpuopt/Plan/TileProduct.h"

namespace gpuopt {

struct TileRequest {
  const MultiplyAdd &sum;
  TensorizeAttr mark;
  /// Rows, columns, and the terms of a slab.
  std::array<int64_t, 3> extents;
  /// What the recipe has asked for, or 0.
  int64_t stages;
  /// Whether another product's accumulators may be in use at the same time.
  bool hasCompany;
  /// Whether its sum is one slab inside another loop, so that any number of stages will do.
  bool canStream;
  bool allowsAsynchronous;
};

/// There is always one, since the plain instructions take any tile.
TileDistribution selectDistribution(const TileRequest &request, const PlanTraits &traits);

/// How many terms a slab can have. It is less than `request` asks for only if that does not fit.
int64_t selectDepth(const TileRequest &request, const TileDistribution &tile,
                    const PlanTraits &traits);

/// How many slabs of `product` go into shared memory, if the recipe does not say.
int64_t selectStages(const TileProduct &product, const PlanTraits &traits);

/// What the slabs of a kernel's products take together.
int64_t sharedBytesOf(llvm::ArrayRef<TileProduct> products);

} // namespace gpuopt

#endif
