gpuopt_library(GPUOptResidency
  Announce.cpp
  Escapes.cpp
  HostAccesses.cpp
  HostFunctions.cpp
  KnownCalls.cpp)
target_include_directories(GPUOptResidency PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
