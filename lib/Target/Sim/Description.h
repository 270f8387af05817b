// How the lowering tells the emitter what goes into the tables of runtime/simulator/kernel.h.
#ifndef GPUOPT_LIB_TARGET_SIM_DESCRIPTION_H
#define GPUOPT_LIB_TARGET_SIM_DESCRIPTION_H

#include "llvm/ADT/StringRef.h"

namespace gpuopt::target::sim {

// Attributes of a lowered kernel.

/// For each parameter, an array of its name, role and shared bytes.
inline constexpr llvm::StringLiteral parameters = "gpuopt.sim_parameters";
/// An array of source locations.
inline constexpr llvm::StringLiteral sites = "gpuopt.sim_sites";
/// The integer fields of `gpuopt_sim_kernel`, in order.
inline constexpr llvm::StringLiteral fields = "gpuopt.sim_fields";

/// Stands before the names of libm functions until the object is written, since a kernel may have
/// the same name.
inline constexpr llvm::StringLiteral libmPrefix = "libm.";

} // namespace gpuopt::target::sim

#endif
