#ifndef GPUOPT_COST_BLOCKPLAN_H
#define GPUOPT_COST_BLOCKPLAN_H

#include "Words.h"
#include "gpuopt/Chips/MatrixUnits.h"
#include "gpuopt/Cost/Dataflow.h"

namespace gpuopt::cost {

/// The ops of a block that must run, and the arithmetic of all its ops.
struct BlockPlan {
  BlockPlan(mlir::Block &block, const Dataflow &dataflow);

  llvm::SmallVector<std::pair<mlir::Operation *, const Evaluate *>, 0> steps;
  double singleFlops = 0, doubleFlops = 0, matrixFlops = 0;
  matrix::Element matrixElement = matrix::Element::f64;

private:
  void addProduct(llvm::StringRef name, size_t accumulators);
};

} // namespace gpuopt::cost

#endif
