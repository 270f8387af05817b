#ifndef GPUOPT_TARGET_CHIPS_H
#define GPUOPT_TARGET_CHIPS_H

#include "gpuopt/Dialect/GPUOptDialect.h"

namespace gpuopt {

/// Every name that `parseTarget` takes.
llvm::SmallVector<std::pair<llvm::StringRef, Vendor>> listChips();

} // namespace gpuopt

#endif
