#ifndef GPUOPT_LIB_TUNE_SPILLS_H
#define GPUOPT_LIB_TUNE_SPILLS_H

#include "gpuopt/Target/Target.h"

namespace gpuopt::tuner {

/// The most bytes that a thread of any kernel spills from its registers. `stem` is the path of the
/// files that `writeLibrary` wrote, up to the end of the function's name.
mlir::FailureOr<int64_t> spilledBytes(llvm::StringRef stem, TargetAttr target,
                                      mlir::Location location);

} // namespace gpuopt::tuner

#endif
