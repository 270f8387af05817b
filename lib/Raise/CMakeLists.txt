gpuopt_passes(Raise)
gpuopt_library(GPUOptRaise
  Pipeline.cpp
  USES GPUOptAnalysis)
