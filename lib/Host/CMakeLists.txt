gpuopt_library(GPUOptHost
  CText.cpp
  Entries.cpp
  Header.cpp
  HostCode.cpp
  PythonEntries.cpp
  Scalars.cpp
  Signature.cpp
  Stub.cpp
  USES GPUOptDialect GPUOptEmbeddedRuntime)
