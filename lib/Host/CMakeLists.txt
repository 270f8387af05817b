gpuopt_library(GPUOptHost
  Coverage.cpp
  CText.cpp
  Entries.cpp
  Header.cpp
  HostCode.cpp
  InspectorCode.cpp
  PythonEntries.cpp
  Scalars.cpp
  Signature.cpp
  Statements.cpp
  Stub.cpp
  USES GPUOptDialect GPUOptEmbeddedRuntime)
