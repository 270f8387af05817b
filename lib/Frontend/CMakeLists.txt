gpuopt_library(GPUOptFrontend
  Accesses.cpp
  Arithmetic.cpp
  Calls.cpp
  CompileCommands.cpp
  Conditions.cpp
  CountedLoop.cpp
  Emitter.cpp
  Expressions.cpp
  Import.cpp
  Interface.cpp
  Library.cpp
  Loops.cpp
  Objects.cpp
  Pointers.cpp
  Prologue.cpp
  Prototype.cpp
  Statements.cpp
  Syntax.cpp
  Variables.cpp
  USES GPUOptDialect GPUOptLimits GPUOptSupport clang-cpp
  OWN_PCH
    <clang/AST/ASTContext.h> <clang/AST/Attr.h> <clang/AST/ExprCXX.h> <clang/AST/RecordLayout.h>
    <clang/AST/StmtCXX.h> <clang/Frontend/ASTUnit.h> <clang/Lex/Lexer.h>
    <clang/Tooling/Tooling.h> <llvm/ADT/StringSwitch.h> <llvm/Support/FormatVariadic.h>
    <mlir/Dialect/Arith/IR/Arith.h> <mlir/Dialect/Complex/IR/Complex.h>
    <mlir/Dialect/Func/IR/FuncOps.h> <mlir/Dialect/Math/IR/Math.h>
    <mlir/Dialect/MemRef/IR/MemRef.h> <mlir/Dialect/SCF/IR/SCF.h> <mlir/IR/IRMapping.h>
    <mlir/IR/Matchers.h> <mlir/IR/Verifier.h>)
