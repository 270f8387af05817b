#ifndef GPUOPT_LIB_EXPLAIN_TILECOUNTS_H
#define GPUOPT_LIB_EXPLAIN_TILECOUNTS_H

#include "gpuopt/Cost/Model.h"
#include "gpuopt/Explain/Report.h"

namespace gpuopt::explain {

/// Gives each kernel the tiles of its busiest arrays.
void addTiles(llvm::MutableArrayRef<KernelReport> kernels, const cost::Dataflow &dataflow,
              const Sample &sample);

} // namespace gpuopt::explain

#endif
