gpuopt_library(GPUOptSupport Paths.cpp Suggest.cpp)
