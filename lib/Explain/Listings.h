// The loops after each line of a recipe, and how they differ from those before it.

#ifndef GPUOPT_LIB_EXPLAIN_LISTINGS_H
#define GPUOPT_LIB_EXPLAIN_LISTINGS_H

#include "Sources.h"

namespace gpuopt::explain {

/// The nests of `planned`, a copy of `module` after `gpuopt-plan`, as pseudo-C.
std::string codeOf(mlir::ModuleOp module, mlir::ModuleOp planned);

class StepRecorder {
public:
  /// For `RecipeOptions::afterCommand`. Successive commands of one line make one step.
  void record(mlir::ModuleOp module, mlir::Location location);

  std::vector<Step> steps(Sources &sources) const;

private:
  struct Snapshot {
    Place place;
    mlir::OwningOpRef<mlir::ModuleOp> module;
    /// The steps before it that it stands for too.
    unsigned absorbed = 0;
  };
  std::vector<Snapshot> snapshots;
};

} // namespace gpuopt::explain

#endif
