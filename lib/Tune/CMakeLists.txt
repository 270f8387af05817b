gpuopt_library(GPUOptTune
  Builder.cpp
  Children.cpp
  Currency.cpp
  Guide.cpp
  Intake.cpp
  Results.cpp
  Space.cpp
  Tune.cpp
  TunedRecipe.cpp
  USES GPUOptHarness
  PRECOMPILED DialectHeaders)
