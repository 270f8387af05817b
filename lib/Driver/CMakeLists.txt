gpuopt_passes(Driver)
gpuopt_library(GPUOptDriver
  Compile.cpp
  Diagnostics.cpp
  Pipeline.cpp
  Registration.cpp
  Version.cpp
  USES GPUOptCodeGen GPUOptKernel GPUOptRaise GPUOptTarget
       $<TARGET_NAME_IF_EXISTS:GPUOptFrontend> $<TARGET_NAME_IF_EXISTS:GPUOptRecipe>)
set_source_files_properties(Version.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUOPT_VERSION="${PROJECT_VERSION}")
target_link_options(GPUOptDriver INTERFACE LINKER:--unresolved-symbols=ignore-all)
