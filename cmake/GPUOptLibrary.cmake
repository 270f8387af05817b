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

set(GPUOPT_JOINED_FILES 12 CACHE STRING "How many sources of a folder compile as one")

# Sets <out> to files that include the sources, a few neighbours each. Most of a file's time goes
# into templates that its neighbours need too. CMake's unity files would hold this clone's path.
function(gpuopt_join out)
  foreach(source IN LISTS ARGN)
    if(IS_ABSOLUTE ${source})
      list(APPEND joined ${source})
      continue()
    endif()
    # These namespaces have names in common with MLIR's.
    file(STRINGS ${source} opened REGEX "^using namespace (clang|llvm)")
    string(REGEX MATCH "clang|llvm" opened "${opened}")
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER Joined${folder}${opened} kind)
    list(APPEND kinds ${kind})
    file(RELATIVE_PATH path ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${source})
    list(APPEND ${kind} "#include \"${path}\"\n")
  endforeach()
  list(REMOVE_DUPLICATES kinds)
  foreach(kind IN LISTS kinds)
    list(SORT ${kind})
    list(LENGTH ${kind} count)
    math(EXPR last "${count} - 1")
    foreach(first RANGE 0 ${last} ${GPUOPT_JOINED_FILES})
      list(SUBLIST ${kind} ${first} ${GPUOPT_JOINED_FILES} lines)
      string(JOIN "" text ${lines})
      file(CONFIGURE OUTPUT ${kind}${first}.cpp CONTENT "${text}")
      list(APPEND joined ${CMAKE_CURRENT_BINARY_DIR}/${kind}${first}.cpp)
    endforeach()
  endforeach()
  set(${out} ${joined} PARENT_SCOPE)
endfunction()

# gpuopt_library(<name> <sources>... [USES <libraries>...] [PRECOMPILED <headers>])
function(gpuopt_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "PRECOMPILED" "USES")
  gpuopt_join(joined ${ARG_UNPARSED_ARGUMENTS})
  add_library(${name} STATIC ${joined})
  target_link_libraries(${name} PUBLIC ${ARG_USES} MLIR LLVM)
  target_link_options(${name} INTERFACE ${GPUOPT_SANITIZER_FLAG})
  add_dependencies(${name} GPUOptGenerated)
  if(NOT ARG_PRECOMPILED)
    set(ARG_PRECOMPILED MLIRHeaders)
  endif()
  gpuopt_use_precompiled(${name} ${ARG_PRECOMPILED})

  # Never built: it gives editors and clang-tidy the command of each source.
  add_library(${name}Sources OBJECT EXCLUDE_FROM_ALL ${ARG_UNPARSED_ARGUMENTS})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS)
    set_property(TARGET ${name}Sources APPEND PROPERTY ${property}
      $<TARGET_PROPERTY:${name},${property}>)
  endforeach()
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
