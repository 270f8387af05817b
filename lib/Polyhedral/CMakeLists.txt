gpuopt_library(GPUOptPolyhedral
  Effort.cpp
  ExprEmitter.cpp
  Isl.cpp
  USES ${ISL_LINK_LIBRARIES})
