add_subdirectory(GPUOpt)
add_subdirectory(TransformOps)
