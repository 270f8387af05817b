gpuopt_library(GPUOptAnalysis
  Access.cpp
  Collapsed.cpp
  Dependences.cpp
  Legality.cpp
  Nest.cpp
  USES GPUOptDialect GPUOptPolyhedral)
