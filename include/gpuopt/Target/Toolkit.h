#ifndef GPUOPT_TARGET_TOOLKIT_H
#define GPUOPT_TARGET_TOOLKIT_H

#include <string>

namespace gpuopt {

/// The folder of the CUDA toolkit: CUDA_HOME, else that of the ptxas on PATH, else the usual place.
std::string findCudaToolkit();

} // namespace gpuopt

#endif
