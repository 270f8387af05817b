gpuopt_executable(gpuopt-opt gpuopt-opt.cpp USES GPUOptDriver)
gpuopt_executable(gpuopt-translate gpuopt-translate.cpp USES GPUOptDriver)
gpuopt_executable(gpuopt
  gpuopt/Build.cpp
  gpuopt/Command.cpp
  gpuopt/Main.cpp
  USES GPUOptDriver)
