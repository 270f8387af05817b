gpuopt_passes(Driver)
gpuopt_library(GPUOptDriver
  Archive.cpp
  Bitcode.cpp
  Compile.cpp
  Depfile.cpp
  Diagnostics.cpp
  HiddenLoops.cpp
  HostLibraries.cpp
  HostProgram.cpp
  JoinPlans.cpp
  JudgeNest.cpp
  Library.cpp
  LocalMemory.cpp
  LoneRegion.cpp
  Modules.cpp
  MovedSource.cpp
  Names.cpp
  Original.cpp
  OtherSources.cpp
  Overlay.cpp
  Pipeline.cpp
  ${CMAKE_CURRENT_SOURCE_DIR}/PrintVersion.cpp
  Registration.cpp
  RemarkSequential.cpp
  Resources.cpp
  Summary.cpp
  UntrustedIR.cpp
  Upgrade.cpp
  WholeFunction.cpp
  Workspace.cpp
  USES GPUOptEmit GPUOptHost GPUOptKernel GPUOptRaise GPUOptTarget
       GPUOptFrontend GPUOptRecipe GPUOptResidency
  PRECOMPILED DialectHeaders)
set_source_files_properties(PrintVersion.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUOPT_VERSION="${PROJECT_VERSION}")
