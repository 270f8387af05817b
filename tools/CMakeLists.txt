gpuopt_executable(gpuopt-opt gpuopt-opt.cpp USES GPUOptDriver)
