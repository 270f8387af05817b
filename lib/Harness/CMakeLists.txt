gpuopt_library(GPUOptHarness
  Branches.cpp
  Chooser.cpp
  Glue.cpp
  Instrument.cpp
  Iterations.cpp
  Noise.cpp
  Pack.cpp
  PackFolder.cpp
  Problems.cpp
  Reference.cpp
  Sample.cpp
  Selectors.cpp
  SelfCheck.cpp
  Sketch.cpp
  Structures.cpp
  Subject.cpp
  Wider.cpp
  USES GPUOptDriver
  PRECOMPILED DialectHeaders)
target_include_directories(GPUOptHarness PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
add_dependencies(GPUOptHarness gpuopt-runner)
