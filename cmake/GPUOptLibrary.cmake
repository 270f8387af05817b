# Upstream headers only: a change to gpuopt never rebuilds it.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/pch.cpp CONTENT "")
add_library(GPUOptPCH OBJECT ${PROJECT_BINARY_DIR}/pch.cpp)
target_precompile_headers(GPUOptPCH PRIVATE
  <isl/cpp.h> <llvm/ADT/MapVector.h> <llvm/ADT/StringExtras.h> <llvm/ADT/StringSet.h>
  <llvm/ADT/TypeSwitch.h> <llvm/Support/CommandLine.h> <llvm/Support/FileSystem.h>
  <llvm/Support/FormatVariadic.h> <llvm/Support/JSON.h> <llvm/Support/Path.h>
  <mlir/Dialect/Affine/IR/AffineOps.h> <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Complex/IR/Complex.h> <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/GPU/IR/GPUDialect.h> <mlir/Dialect/LLVMIR/LLVMDialect.h>
  <mlir/Dialect/Math/IR/Math.h> <mlir/Dialect/MemRef/IR/MemRef.h> <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Transform/IR/TransformOps.h> <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/IR/DialectImplementation.h> <mlir/IR/IRMapping.h> <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h> <mlir/Transforms/DialectConversion.h>
  <mlir/Transforms/GreedyPatternRewriteDriver.h> <mlir/Transforms/Passes.h>)
add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
target_compile_options(GPUOptPCH PRIVATE "SHELL:-Xclang -fno-pch-timestamp")

# Everything that TableGen writes.
add_custom_target(GPUOptGenerated)

# gpuopt_tablegen(<td> <suffix> <flags> [<suffix> <flags>]...) turns include/gpuopt/<td>.td into
# the header gpuopt/<td><suffix> for each pair.
function(gpuopt_tablegen td)
  set(source ${PROJECT_SOURCE_DIR}/include/gpuopt/${td}.td)
  cmake_path(GET td PARENT_PATH folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/gpuopt/${folder})
  while(ARGN)
    list(POP_FRONT ARGN suffix flags)
    separate_arguments(flags)
    set(output ${PROJECT_BINARY_DIR}/include/gpuopt/${td}${suffix})
    add_custom_command(OUTPUT ${output} DEPENDS ${source} DEPFILE ${output}.d
      COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${flags} ${source} -o ${output} -d ${output}.d
        -I ${PROJECT_SOURCE_DIR}/include -I ${LLVM_INCLUDE_DIR} --write-if-changed)
    list(APPEND outputs ${output})
  endwhile()
  string(MAKE_C_IDENTIFIER GPUOpt${td}Gen target)
  add_custom_target(${target} DEPENDS ${outputs})
  add_dependencies(GPUOptGenerated ${target})
endfunction()

# The declarations for include/gpuopt/<folder>/Passes.td, with register<folder>Passes().
function(gpuopt_passes folder)
  gpuopt_tablegen(${folder}/Passes .h.inc "-gen-pass-decls -name=${folder}")
endfunction()

# gpuopt_library(<name> <sources>... [USES <libraries>...] [OWN_PCH <headers>...])
function(gpuopt_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "USES;OWN_PCH")
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_USES} MLIR LLVM)
  target_link_options(${name} INTERFACE ${GPUOPT_SANITIZER_FLAG})
  add_dependencies(${name} GPUOptGenerated)
  if(ARG_OWN_PCH)
    target_precompile_headers(${name} PRIVATE ${ARG_OWN_PCH})
  else()
    target_precompile_headers(${name} REUSE_FROM GPUOptPCH)
  endif()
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
  target_precompile_headers(${name} REUSE_FROM GPUOptPCH)
endfunction()
