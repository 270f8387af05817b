#ifndef GPUOPT_HARNESS_EVALUATOR_H
#define GPUOPT_HARNESS_EVALUATOR_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace gpuopt {

/// Computes the values of a function that follow from its scalar arguments, by constant folding.
class Evaluator {
public:
  /// `arguments` has one entry for each argument, null for a pointer.
  Evaluator(mlir::func::FuncOp function, llvm::ArrayRef<mlir::Attribute> arguments);

  /// Nothing if the value depends on an array or a loop.
  std::optional<int64_t> integer(mlir::Value value);

  /// Roughly how many innermost iterations `op` runs. A `while` loop counts as `whileTrips`.
  double iterations(mlir::Operation *op, double whileTrips);

private:
  mlir::Attribute evaluate(mlir::Value value);
  mlir::Attribute fold(mlir::OpResult result);

  llvm::DenseMap<mlir::Value, mlir::Attribute> known;
};

} // namespace gpuopt

#endif
