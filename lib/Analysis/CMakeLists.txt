gpuopt_library(GPUOptAnalysis
  Access.cpp
  AllowedArguments.cpp
  AppendedBlocks.cpp
  Appends.cpp
  Choice.cpp
  Collapsed.cpp
  Dependences.cpp
  DependenceText.cpp
  Folder.cpp
  Legality.cpp
  LoopRange.cpp
  MultiplyAdd.cpp
  Nest.cpp
  NestSummary.cpp
  Permits.cpp
  Recurrences.cpp
  Sizes.cpp
  UpdateChain.cpp
  Witness.cpp
  Work.cpp
  USES GPUOptDialect GPUOptPolyhedral
  PRECOMPILED NestHeaders)
