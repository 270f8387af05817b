gpuopt_library(GPUOptExplain
  Advice.cpp
  Explain.cpp
  Faults.cpp
  Html.cpp
  Json.cpp
  Listings.cpp
  Origins.cpp
  Pictures.cpp
  Regions.cpp
  Sources.cpp
  Study.cpp
  Text.cpp
  TileCounts.cpp
  Wording.cpp
  USES GPUOptCost GPUOptHarness
  PRECOMPILED DialectHeaders)
