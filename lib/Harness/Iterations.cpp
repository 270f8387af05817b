#include "Iterations.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

/// The guess for a loop whose bounds are loaded from an array.
constexpr double loadedTrips = 8;

double gpuopt::estimateIterations(Operation *op, Folder &folder, double whileTrips) {
  double trips = isa<scf::WhileOp>(op) ? whileTrips : 1;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    auto lower = folder.integer(loop.getLowerBound()), upper = folder.integer(loop.getUpperBound());
    int64_t step = std::max<int64_t>(1, folder.integer(loop.getStep()).value_or(1));
    trips = loadedTrips;
    if (lower && upper) {
      trips = std::max(1.0, (static_cast<double>(*upper) - *lower) / step);
      // The middle iteration stands for all.
      folder.set(loop.getInductionVar(), *lower / 2 + *upper / 2);
    }
  }
  double inside = 0;
  for (Region &region : op->getRegions())
    for (Operation &child : region.getOps())
      inside += estimateIterations(&child, folder, whileTrips);
  return isa<scf::ForOp, scf::WhileOp>(op) ? trips * std::max(1.0, inside) : inside;
}
