#ifndef GPUOPT_FRONTEND_REGIONS_PARTITION_H
#define GPUOPT_FRONTEND_REGIONS_PARTITION_H

#include "../Emitter.h"

#include "gpuopt/Frontend/Import.h"

namespace gpuopt::frontend {

/// Why a nest stays C.
struct HostNest {
  mlir::Location nest, place;
  std::string cause;
};

struct Partition {
  /// The regions, and a `gpuopt.host_code`.
  mlir::OwningOpRef<mlir::ModuleOp> module;
  SmallVector<HostNest> hostNests;
  /// Those of several loops that start regions for each of their iterations.
  SmallVector<HostNest> launchingNests;
  bool hasRegions = false, hasParallelLoop = false;
};

/// Finds the regions of `entries` and of the functions that their host code calls.
Partition partition(Emitter &b, ArrayRef<const FunctionDecl *> entries, StringRef source,
                    ArrayRef<std::string> flags, const Judge &judge);

} // namespace gpuopt::frontend

#endif
