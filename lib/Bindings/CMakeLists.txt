gpuopt_library(GPUOptBindings
  Formulas.cpp
  Fortran.cpp
  FortranText.cpp
  Polynomial.cpp
  Python.cpp
  Shapes.cpp
  USES GPUOptDialect GPUOptEmbeddedRuntime)
