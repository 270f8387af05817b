#ifndef GPUOPT_ANALYSIS_FOLDER_H
#define GPUOPT_ANALYSIS_FOLDER_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace gpuopt {

/// Computes the values that follow from some given ones, by constant folding. The IR stays as it
/// is.
class Folder {
public:
  Folder() = default;
  /// `arguments` has one entry for each argument, null for a pointer.
  Folder(mlir::func::FuncOp function, llvm::ArrayRef<mlir::Attribute> arguments);

  /// Values that were already computed from `value` are not computed again.
  void set(mlir::Value value, int64_t number);

  /// Nothing if the value depends on an array or on a value not given, or is undefined, as after a
  /// division by zero.
  std::optional<int64_t> integer(mlir::Value value);

private:
  mlir::Attribute evaluate(mlir::Value value);
  mlir::Attribute fold(mlir::OpResult result);

  llvm::DenseMap<mlir::Value, mlir::Attribute> known;
};

} // namespace gpuopt

#endif
