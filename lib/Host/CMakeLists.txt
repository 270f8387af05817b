gpuopt_library(GPUOptHost
  CExpressions.cpp
  Coverage.cpp
  CStatements.cpp
  CText.cpp
  Entries.cpp
  EntryCode.cpp
  Formulas.cpp
  Header.cpp
  HostCode.cpp
  InspectorCode.cpp
  Prototype.cpp
  ProgramEntries.cpp
  Shapes.cpp
  Signature.cpp
  SizeExpressions.cpp
  SliceCode.cpp
  Stub.cpp
  SurveyCode.cpp
  Fortran/Fortran.cpp
  Fortran/FortranText.cpp
  Python/Python.cpp
  Python/PythonEntries.cpp
  USES GPUOptAnalysis GPUOptEmbeddedRuntime
  PRECOMPILED DialectHeaders)
target_include_directories(GPUOptHost PRIVATE .)
