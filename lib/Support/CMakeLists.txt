gpuopt_library(GPUOptSupport Outputs.cpp Ownership.cpp Paths.cpp Suggest.cpp)
