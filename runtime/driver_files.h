// The names under which the vendors install their drivers, in the order of preference.
#ifndef GPUOPT_RUNTIME_DRIVER_FILES_H
#define GPUOPT_RUNTIME_DRIVER_FILES_H

#define CUDA_FILES "libcuda.so.1"
/// The name without a version comes only with HIP's development files.
#define HIP_FILES "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"

#endif
