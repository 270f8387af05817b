gpuopt_passes(Target)
gpuopt_library(GPUOptTarget
  Backend.cpp
  Chips.cpp
  Compile.cpp
  FinalizeLLVM.cpp
  HardwareBackend.cpp
  LowerKernels.cpp
  LowerMath.cpp
  LowerMemory.cpp
  LowerThreads.cpp
  Pipeline.cpp
  SetTarget.cpp
  NVVM/Emit.cpp
  NVVM/NVVMBackend.cpp
  ROCDL/Emit.cpp
  ROCDL/ROCDLBackend.cpp
  Sim/Emit.cpp
  Sim/SimBackend.cpp
  USES GPUOptDialect)
target_include_directories(GPUOptTarget PRIVATE . ${PROJECT_SOURCE_DIR}/runtime)
set_source_files_properties(ROCDL/Emit.cpp PROPERTIES COMPILE_DEFINITIONS
  GPUOPT_LLD="${LLVM_TOOLS_BINARY_DIR}/ld.lld")
