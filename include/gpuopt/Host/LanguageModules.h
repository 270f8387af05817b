// Modules through which other languages call a generated library.

#ifndef GPUOPT_HOST_LANGUAGEMODULES_H
#define GPUOPT_HOST_LANGUAGEMODULES_H

#include "gpuopt/C/Signature.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace gpuopt {

/// The function that a module is written for.
struct Callee {
  /// As the library exports it.
  std::string name;
  c::SignatureAttr signature;
  /// The function before any recipe, with its ranges. Without its views, only declared shapes are
  /// known. A declaration may write whatever is not `const`.
  mlir::func::FuncOp function;
  /// The pointers that have an entry in the size table, in the stub's order.
  std::vector<std::string> sizedPointers;
};

/// The texts of F.py and F.f90. Their first lines are the same for every function.
mlir::FailureOr<std::string> emitPython(const Callee &callee);
mlir::FailureOr<std::string> emitFortran(const Callee &callee);

} // namespace gpuopt

#endif
