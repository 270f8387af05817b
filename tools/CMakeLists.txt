gpuopt_executable(gpuopt-opt gpuopt-opt.cpp PassDriver.cpp USES GPUOptDriver)
gpuopt_executable(gpuopt-translate gpuopt-translate.cpp USES GPUOptDriver)
gpuopt_executable(gpuopt
  gpuopt/Auto.cpp
  gpuopt/Bench.cpp
  gpuopt/Build.cpp
  gpuopt/Check.cpp
  gpuopt/Command.cpp
  gpuopt/Explain.cpp
  gpuopt/Main.cpp
  gpuopt/TrialOptions.cpp
  gpuopt/Tune.cpp
  USES GPUOptExplain GPUOptTune)
