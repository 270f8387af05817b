gpuopt_tablegen(TransformOps/CommandInterface
  .h.inc -gen-op-interface-decls .cpp.inc -gen-op-interface-defs)
gpuopt_tablegen(TransformOps/TransformOps .h.inc -gen-op-decls .cpp.inc -gen-op-defs)

gpuopt_library(GPUOptTransformOps
  Commands.cpp
  Extension.cpp
  USES GPUOptRaise GPUOptSchedule)
