gpuopt_passes(Target)
gpuopt_library(GPUOptTarget
  Pipeline.cpp
  USES GPUOptDialect)
