gpuopt_library(GPUOptPolyhedral
  ExprEmitter.cpp
  Isl.cpp
  USES ${ISL_LINK_LIBRARIES})
