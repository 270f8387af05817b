#ifndef GPUOPT_TARGET_TOOLKIT_H
#define GPUOPT_TARGET_TOOLKIT_H

#include "llvm/Support/Error.h"

#include <string>

namespace gpuopt {

/// The folder of the CUDA toolkit: CUDA_HOME, else that of the ptxas on PATH, else the usual place.
std::string findCudaToolkit();

inline constexpr llvm::StringLiteral ptxasInToolkit = "bin/ptxas";
inline constexpr llvm::StringLiteral libdeviceInToolkit = "nvvm/libdevice/libdevice.10.bc";

/// AMD's ocml.bc, from ROCM_PATH or else the usual places. An error says where it is not.
llvm::Expected<std::string> findRocmMathLibrary();

} // namespace gpuopt

#endif
