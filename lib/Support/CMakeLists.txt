gpuopt_library(GPUOptSupport Log.cpp Outputs.cpp Ownership.cpp Paths.cpp Suggest.cpp)
