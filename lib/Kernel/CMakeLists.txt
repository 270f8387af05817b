gpuopt_passes(Kernel)
gpuopt_library(GPUOptKernel
  Access.cpp
  CheckLimits.cpp
  Emitter.cpp
  ExpandAffine.cpp
  Flatten.cpp
  IndexAlgebra.cpp
  Launch.cpp
  LowerCombine.cpp
  LowerComplex.cpp
  Outline.cpp
  Pipeline.cpp
  Ranges.cpp
  Versions.cpp
  USES GPUOptDialect)
