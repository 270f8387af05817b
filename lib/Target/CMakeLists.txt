gpuopt_passes(Target)
gpuopt_library(GPUOptTarget
  Chips.cpp
  Pipeline.cpp
  USES GPUOptDialect)
