gpuopt_library(GPUOptLimits
  InputFile.cpp
  Watch.cpp)
