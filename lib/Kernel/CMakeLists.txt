gpuopt_passes(Kernel)
gpuopt_library(GPUOptKernel
  Pipeline.cpp
  USES GPUOptDialect)
