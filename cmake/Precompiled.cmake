# Precompiled headers. CMake's own support writes the path of the build folder into them, so that
# ccache would share no object between two clones. Upstream's hold system paths only.

# gpuopt_precompile(<name> <headers>...)
function(gpuopt_precompile name)
  list(TRANSFORM ARGN PREPEND --include=)
  set(main ${LLVM_INCLUDE_DIR}/llvm/ADT/STLExtras.h)
  set_source_files_properties(${main} PROPERTIES LANGUAGE CXX)
  # An object library, so that it gets the flags of the build type.
  add_library(${name}Object OBJECT ${main})
  set_target_properties(${name}Object PROPERTIES
    INCLUDE_DIRECTORIES ${LLVM_INCLUDE_DIR} EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(${name}Object PRIVATE
    -xc++-header -fpch-instantiate-templates "SHELL:-Xclang -fno-pch-timestamp" ${ARGN})
  add_custom_command(OUTPUT ${name}.pch DEPENDS ${name}Object $<TARGET_OBJECTS:${name}Object>
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:${name}Object> ${name}.pch)
  add_custom_target(${name} DEPENDS ${name}.pch)
endfunction()

function(gpuopt_use_precompiled target name)
  add_dependencies(${target} ${name})
  target_compile_options(${target} PRIVATE "SHELL:-include-pch \"${PROJECT_BINARY_DIR}/${name}.pch\"")
endfunction()

# gpuopt_precompile_own(<name> <base> <headers>...) adds headers of this project to those of <base>.
# The result holds this clone's paths, so ccache does not keep it, and hashes <name>.pch.sum in its
# place. It still hashes the headers themselves, which the depfile of each user lists.
function(gpuopt_precompile_own name base)
  gpuopt_precompile(${name} ${ARGN})
  gpuopt_use_precompiled(${name}Object ${base})
  get_property(folders DIRECTORY PROPERTY INCLUDE_DIRECTORIES)
  set_target_properties(${name}Object PROPERTIES
    INCLUDE_DIRECTORIES "${folders}" CXX_COMPILER_LAUNCHER "")
  add_dependencies(${name}Object GPUOptGenerated)
  file(CONFIGURE OUTPUT ${name}.pch.sum CONTENT "${base} ${ARGN}")
endfunction()

gpuopt_precompile(MLIRHeaders
  isl/cpp.h llvm/ADT/MapVector.h llvm/ADT/StringExtras.h llvm/ADT/StringSet.h
  llvm/ADT/TypeSwitch.h llvm/Support/CommandLine.h llvm/Support/FileSystem.h
  llvm/Support/FormatVariadic.h llvm/Support/JSON.h llvm/Support/Path.h
  mlir/Dialect/Affine/IR/AffineOps.h mlir/Dialect/Arith/IR/Arith.h
  mlir/Dialect/Complex/IR/Complex.h mlir/Dialect/Func/IR/FuncOps.h
  mlir/Dialect/GPU/IR/GPUDialect.h mlir/Dialect/LLVMIR/LLVMDialect.h
  mlir/Dialect/Math/IR/Math.h mlir/Dialect/MemRef/IR/MemRef.h mlir/Dialect/SCF/IR/SCF.h
  mlir/Dialect/Transform/IR/TransformOps.h mlir/Dialect/Vector/IR/VectorOps.h
  mlir/IR/DialectImplementation.h mlir/IR/IRMapping.h mlir/Pass/Pass.h mlir/Pass/PassManager.h
  mlir/Transforms/DialectConversion.h mlir/Transforms/GreedyPatternRewriteDriver.h
  mlir/Transforms/Passes.h)

gpuopt_precompile(ClangHeaders
  clang/AST/ASTContext.h clang/AST/Attr.h clang/AST/ExprCXX.h clang/AST/RecordLayout.h
  clang/AST/StmtCXX.h clang/Frontend/ASTUnit.h clang/Lex/Lexer.h clang/Tooling/Tooling.h
  llvm/ADT/StringSwitch.h llvm/Support/FormatVariadic.h mlir/Dialect/Arith/IR/Arith.h
  mlir/Dialect/Complex/IR/Complex.h mlir/Dialect/Func/IR/FuncOps.h mlir/Dialect/Math/IR/Math.h
  mlir/Dialect/MemRef/IR/MemRef.h mlir/Dialect/SCF/IR/SCF.h mlir/IR/IRMapping.h
  mlir/IR/Matchers.h mlir/IR/Verifier.h)

# Reading these takes a fifth of the time of a typical file.
gpuopt_precompile_own(DialectHeaders MLIRHeaders gpuopt/Dialect/ProgramOps.h)
gpuopt_precompile_own(NestHeaders DialectHeaders gpuopt/Dialect/NestOps.h)
