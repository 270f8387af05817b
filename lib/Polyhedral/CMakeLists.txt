gpuopt_library(GPUOptPolyhedral
  Effort.cpp
  ExprEmitter.cpp
  Isl.cpp
  Points.cpp
  SmallIntegers.cpp
  USES ${ISL_LINK_LIBRARIES})
# libLLVM exports Polly's own isl, which would win if it came first on the link line. Options come
# before all libraries, also in the projects that link the installed ones.
list(JOIN ISL_LINK_LIBRARIES "," isl)
target_link_options(GPUOptPolyhedral INTERFACE "LINKER:--push-state,--no-as-needed,${isl},--pop-state")
target_link_options(GPUOptPolyhedral INTERFACE "LINKER:--undefined=gpuoptSmallIntegers")
