gpuopt_library(GPUOptChips Chips.cpp PlanTraits.cpp USES GPUOptDialect)
