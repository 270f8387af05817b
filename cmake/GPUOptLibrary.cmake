# Everything that TableGen writes.
add_custom_target(GPUOptGenerated)

# gpuopt_tablegen(<td> [TOOL <tool>] <suffix> <flags> [<suffix> <flags>]...) turns
# include/gpuopt/<td>.td into the header gpuopt/<td><suffix> for each pair.
function(gpuopt_tablegen td)
  set(tool mlir-tblgen)
  if(ARGV1 STREQUAL TOOL)
    list(POP_FRONT ARGN keyword tool)
  endif()
  set(source ${PROJECT_SOURCE_DIR}/include/gpuopt/${td}.td)
  cmake_path(GET td PARENT_PATH folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/gpuopt/${folder})
  while(ARGN)
    list(POP_FRONT ARGN suffix flags)
    separate_arguments(flags)
    set(output ${PROJECT_BINARY_DIR}/include/gpuopt/${td}${suffix})
    add_custom_command(OUTPUT ${output} DEPENDS ${source} DEPFILE ${output}.d
      COMMAND ${LLVM_TOOLS_BINARY_DIR}/${tool} ${flags} ${source} -o ${output} -d ${output}.d
        -I ${PROJECT_SOURCE_DIR}/include -I ${LLVM_INCLUDE_DIR} --write-if-changed)
    list(APPEND outputs ${output})
  endwhile()
  string(MAKE_C_IDENTIFIER GPUOpt${td}${suffix} target)
  add_custom_target(${target} DEPENDS ${outputs})
  add_dependencies(GPUOptGenerated ${target})
endfunction()

# The declarations for include/gpuopt/<folder>/Passes.td, with register<folder>Passes().
function(gpuopt_passes folder)
  gpuopt_tablegen(${folder}/Passes .h.inc "-gen-pass-decls -name=${folder}")
endfunction()

# gpuopt_library(<name> <sources>... [USES <libraries>...] [PRECOMPILED <headers>])
function(gpuopt_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "PRECOMPILED" "USES")
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_USES} MLIR LLVM)
  target_link_options(${name} INTERFACE ${GPUOPT_SANITIZER_FLAG})
  add_dependencies(${name} GPUOptGenerated)
  if(NOT ARG_PRECOMPILED)
    set(ARG_PRECOMPILED MLIRHeaders)
  endif()
  gpuopt_use_precompiled(${name} ${ARG_PRECOMPILED})
endfunction()

# gpuopt_executable(<name> <sources>... USES <libraries>...)
function(gpuopt_executable name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "USES")
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  # The same search path for LLVM's libraries here and once installed.
  set_target_properties(${name} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  target_link_libraries(${name} PRIVATE ${ARG_USES})
  # isl allocates each of its integers, and this saves an eighth of a build. ASan has its own heap.
  if(NOT GPUOPT_SANITIZE AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    find_library(GPUOPT_MIMALLOC mimalloc REQUIRED)
    target_link_libraries(${name} PRIVATE ${GPUOPT_MIMALLOC})
  endif()
  gpuopt_use_precompiled(${name} MLIRHeaders)
endfunction()
