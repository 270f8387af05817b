# Chooses the compiler, so it is included before project().
find_program(GPUOPT_LLVM_CONFIG llvm-config-22 REQUIRED)
execute_process(COMMAND ${GPUOPT_LLVM_CONFIG} --prefix OUTPUT_VARIABLE GPUOPT_LLVM_PREFIX
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
list(APPEND CMAKE_PREFIX_PATH ${GPUOPT_LLVM_PREFIX})
set(CMAKE_C_COMPILER ${GPUOPT_LLVM_PREFIX}/bin/clang CACHE FILEPATH "C compiler")
set(CMAKE_CXX_COMPILER ${GPUOPT_LLVM_PREFIX}/bin/clang++ CACHE FILEPATH "C++ compiler")

find_program(GPUOPT_CCACHE ccache)
if(GPUOPT_CCACHE)
  # Relative paths let clones share objects; the depend mode spares a miss the preprocessor.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${CMAKE_SOURCE_DIR} CCACHE_DEPEND=1 CCACHE_INODECACHE=1 CCACHE_PCH_EXTSUM=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      ${GPUOPT_CCACHE})
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra -Werror)
# Optimised, with assertions. -O2 builds more slowly and gains little: most time goes to LLVM and isl.
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O1)
endif()
add_link_options(-fuse-ld=lld)
