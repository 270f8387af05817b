// What the simulator's lowering and its emitter agree on, beside the attributes `gpuopt.sim_*`.
#ifndef GPUOPT_LIB_TARGET_SIM_DESCRIPTION_H
#define GPUOPT_LIB_TARGET_SIM_DESCRIPTION_H

#include "llvm/ADT/StringRef.h"

namespace gpuopt::target::sim {

/// Stands before the names of libm functions until the object is written, since a kernel may have
/// the same name.
inline constexpr llvm::StringLiteral libmPrefix = "libm.";

} // namespace gpuopt::target::sim

#endif
