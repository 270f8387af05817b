gpuopt_library(GPUOptSkeleton
  ComputedReads.cpp
  Fields.cpp
  Images.cpp
  Mark.cpp
  Patches.cpp
  Recurrence.cpp
  Sets.cpp
  Slide.cpp
  SlideTile.cpp
  Stencil.cpp
  StreamPlan.cpp
  StreamTile.cpp
  USES GPUOptAnalysis
  PRECOMPILED NestHeaders)
