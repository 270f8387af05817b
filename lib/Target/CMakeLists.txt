gpuopt_passes(Target)
gpuopt_library(GPUOptTarget
  Backend.cpp
  DeviceCode.cpp
  FinalizeLLVM.cpp
  HardwareBackend.cpp
  LowerAtomics.cpp
  LowerKernels.cpp
  LowerMath.cpp
  LowerMatrices.cpp
  LowerMemory.cpp
  LowerReceive.cpp
  LowerThreads.cpp
  ModuleParts.cpp
  Pipeline.cpp
  SetTarget.cpp
  Toolkit.cpp
  NVVM/Emit.cpp
  NVVM/Matrices.cpp
  NVVM/NVVMBackend.cpp
  ROCDL/CoarseKernels.cpp
  ROCDL/Emit.cpp
  ROCDL/Matrices.cpp
  ROCDL/ROCDLBackend.cpp
  Sim/Emit.cpp
  Sim/Matrices.cpp
  Sim/SimBackend.cpp
  USES GPUOptChips GPUOptSupport
  PRECOMPILED DialectHeaders)
target_include_directories(GPUOptTarget PRIVATE . ${PROJECT_SOURCE_DIR}/runtime)
