gpuopt_library(GPUOptDriver
  Registration.cpp
  USES GPUOptCodeGen GPUOptKernel GPUOptRaise GPUOptTarget)
