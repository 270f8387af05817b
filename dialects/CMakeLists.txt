add_subdirectory(C)
add_subdirectory(GPUOpt)
add_subdirectory(TransformOps)
