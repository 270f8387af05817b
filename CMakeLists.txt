cmake_minimum_required(VERSION 3.25)
include(cmake/Toolchain.cmake)
project(gpuopt VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Sanitizers.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Precompiled.cmake)
include(cmake/GPUOptLibrary.cmake)

add_subdirectory(runtime)
add_subdirectory(dialects)
add_subdirectory(lib)
add_subdirectory(tools)
add_subdirectory(test)

include(cmake/Install.cmake)
