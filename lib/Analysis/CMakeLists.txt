gpuopt_library(GPUOptAnalysis
  Access.cpp
  AllowedArguments.cpp
  Choice.cpp
  Collapsed.cpp
  Dependences.cpp
  DependenceText.cpp
  Folder.cpp
  Legality.cpp
  Nest.cpp
  UpdateChain.cpp
  Witness.cpp
  USES GPUOptDialect GPUOptPolyhedral)
