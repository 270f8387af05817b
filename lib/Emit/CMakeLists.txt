gpuopt_passes(Emit)
gpuopt_library(GPUOptEmit
  Bodies.cpp
  FullTiles.cpp
  GenerateLoops.cpp
  Heat.cpp
  HoistShortcuts.cpp
  LaunchEmission.cpp
  LoopBounds.cpp
  Pipeline.cpp
  Scope.cpp
  Seeks.cpp
  SparseLoops.cpp
  SpecializeNest.cpp
  Spill.cpp
  Matrix/Filler.cpp
  Matrix/Multiply.cpp
  Matrix/Packing.cpp
  Matrix/Products.cpp
  Matrix/Site.cpp
  Matrix/Streams.cpp
  Matrix/TensorCopies.cpp
  Matrix/Tensors.cpp
  Skeleton/Code.cpp
  Skeleton/Masks.cpp
  Skeleton/Skeletons.cpp
  Skeleton/SlideFill.cpp
  Skeleton/SlideKernel.cpp
  Skeleton/SlidePatch.cpp
  Skeleton/StreamLaunches.cpp
  Skeleton/StreamWalk.cpp
  Skeleton/Sweeps.cpp
  Skeleton/Tiles.cpp
  USES GPUOptPlan
  PRECOMPILED NestHeaders)
target_include_directories(GPUOptEmit PRIVATE .)
