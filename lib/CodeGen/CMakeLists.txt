gpuopt_passes(CodeGen)
gpuopt_library(GPUOptCodeGen
  Pipeline.cpp
  USES GPUOptAnalysis)
