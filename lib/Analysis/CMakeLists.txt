gpuopt_library(GPUOptAnalysis
  Access.cpp
  Dependences.cpp
  Legality.cpp
  Nest.cpp
  USES GPUOptDialect GPUOptPolyhedral)
