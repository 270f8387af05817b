gpuopt_library(GPUOptTune
  Builder.cpp
  Children.cpp
  Guide.cpp
  Intake.cpp
  Results.cpp
  Space.cpp
  Tune.cpp
  TunedRecipe.cpp
  USES GPUOptHarness)
