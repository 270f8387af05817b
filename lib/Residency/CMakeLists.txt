gpuopt_library(GPUOptResidency
  Accesses.cpp
  Announce.cpp
  Calls.cpp
  HostFunctions.cpp
  Objects.cpp)
target_include_directories(GPUOptResidency PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
