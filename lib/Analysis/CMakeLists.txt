gpuopt_library(GPUOptAnalysis
  Access.cpp
  AllowedArguments.cpp
  AppendedBlocks.cpp
  Appends.cpp
  Arrays.cpp
  Choice.cpp
  Collapsed.cpp
  Dependences.cpp
  DependenceText.cpp
  Dimensions.cpp
  Folder.cpp
  Legality.cpp
  LoopRange.cpp
  MultiplyAdd.cpp
  Nest.cpp
  NestEdits.cpp
  NestSummary.cpp
  Permits.cpp
  Recurrences.cpp
  Sizes.cpp
  UpdateChain.cpp
  Witness.cpp
  Work.cpp
  USES GPUOptDialect GPUOptPolyhedral
  PRECOMPILED NestHeaders)
