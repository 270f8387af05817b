gpuopt_library(GPUOptSupport Paths.cpp)
