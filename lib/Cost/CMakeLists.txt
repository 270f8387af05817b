gpuopt_library(GPUOptCost
  BlockPlan.cpp
  Counts.cpp
  Dataflow.cpp
  Estimate.cpp
  Machine.cpp
  Promotion.cpp
  Requests.cpp
  Roofline.cpp
  Storage.cpp
  Words.cpp
  USES GPUOptChips
  PRECOMPILED DialectHeaders)
