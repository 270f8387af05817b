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
  PRECOMPILED ClangHeaders)
