// How the stages speak of accesses that depend on data. Raising leaves an *inspector* beside the
// function: the part of it that computes those accesses' addresses, for the host to run first.

#ifndef GPUOPT_DIALECT_INSPECTOR_H
#define GPUOPT_DIALECT_INSPECTOR_H

#include "gpuopt/Dialect/ProgramOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace gpuopt {

/// The module beside `function` that holds its inspector, and the constant tables of that.
inline std::string inspectorModuleName(mlir::func::FuncOp function) {
  return (function.getName() + ".inspector").str();
}

/// Null if there is none. It has the function's name and arguments.
inline mlir::func::FuncOp findInspector(mlir::func::FuncOp function) {
  auto module = llvm::dyn_cast_if_present<mlir::ModuleOp>(
      mlir::SymbolTable::lookupSymbolIn(function->getParentOp(), inspectorModuleName(function)));
  return module ? module.lookupSymbol<mlir::func::FuncOp>(function.getName()) : nullptr;
}

} // namespace gpuopt

#endif
