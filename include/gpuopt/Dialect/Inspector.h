// How the stages speak of accesses that depend on data. Raising leaves an *inspector* beside the
// function: the part of it that computes those accesses' addresses, for the host to run first.

#ifndef GPUOPT_DIALECT_INSPECTOR_H
#define GPUOPT_DIALECT_INSPECTOR_H

#include "gpuopt/Dialect/ProgramOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace gpuopt {

namespace attr {
/// On a `gpuopt.range`: it is an estimate, and the inspector finds the real one.
inline constexpr llvm::StringLiteral estimate = "gpuopt.estimate";
/// On an estimate: it rests on the array's declared first size, so the accesses may lie beyond it.
inline constexpr llvm::StringLiteral declared = "gpuopt.declared";
/// On a pointer argument of an inspector: the device may round differently on the way to its
/// addresses. With the first its estimates are copied too, and with the second the kernels' twins
/// run.
inline constexpr llvm::StringLiteral approximate = "gpuopt.approximate";
inline constexpr llvm::StringLiteral guarded = "gpuopt.guarded";
/// On a pointer argument: copies on the chip read all of its estimates, and serve no other element.
inline constexpr llvm::StringLiteral staged = "gpuopt.staged";
/// On a `gpuopt.require`: planning drops it unless the argument with this number is staged.
inline constexpr llvm::StringLiteral ifStaged = "gpuopt.if_staged";
/// On a `gpu.launch_func`: the name of a twin of its kernel that guards its accesses. The twin also
/// takes an alarm, and then the offsets `[begin, end)` that are allowed for each of the launch's
/// operands in `gpuopt.watched`.
inline constexpr llvm::StringLiteral watcher = "gpuopt.watcher";
inline constexpr llvm::StringLiteral watched = "gpuopt.watched";
} // namespace attr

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

/// Records that a copy of `array` goes by its declared size, which the stub must then test.
inline void markStaged(mlir::Value array) {
  auto view = array.getDefiningOp<ArrayOp>();
  auto pointer = view ? llvm::dyn_cast<mlir::BlockArgument>(view.getBase()) : nullptr;
  if (pointer)
    view->getParentOfType<mlir::func::FuncOp>().setArgAttr(pointer.getArgNumber(), attr::staged,
                                                           mlir::UnitAttr::get(array.getContext()));
}

} // namespace gpuopt

#endif
