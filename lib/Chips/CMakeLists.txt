gpuopt_library(GPUOptChips Chips.cpp USES GPUOptDialect)
