gpuopt_library(GPUOptHarness
  Glue.cpp
  Iterations.cpp
  Noise.cpp
  Pack.cpp
  PackFolder.cpp
  Problems.cpp
  Reference.cpp
  Sample.cpp
  Subject.cpp
  USES GPUOptDriver)
target_include_directories(GPUOptHarness PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
add_dependencies(GPUOptHarness gpuopt-runner)
