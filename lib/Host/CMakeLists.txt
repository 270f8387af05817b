gpuopt_library(GPUOptHost
  CExpressions.cpp
  Coverage.cpp
  CStatements.cpp
  CText.cpp
  Entries.cpp
  Formulas.cpp
  Header.cpp
  HostCode.cpp
  InspectorCode.cpp
  Prototype.cpp
  Shapes.cpp
  Signature.cpp
  SizeExpressions.cpp
  Stub.cpp
  Fortran/Fortran.cpp
  Fortran/FortranText.cpp
  Python/Python.cpp
  Python/PythonEntries.cpp
  USES GPUOptAnalysis GPUOptEmbeddedRuntime)
target_include_directories(GPUOptHost PRIVATE .)
