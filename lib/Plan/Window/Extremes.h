// Emits code that bounds what a computation yields when its inputs vary within bounds.
//
// A correctly rounded op that is monotonic in each operand has its extremes at the corners of its
// operands' ranges. So the bounds need no margin, if they are computed by the very same ops.

#ifndef GPUOPT_PLAN_WINDOW_EXTREMES_H
#define GPUOPT_PLAN_WINDOW_EXTREMES_H

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace gpuopt {

/// Whether `Extremes` can follow a value through `op`.
bool isMonotonic(mlir::Operation *op);

/// Sign-extends or truncates an integer or an index.
mlir::Value castInteger(mlir::ImplicitLocOpBuilder &builder, mlir::Value value, mlir::Type type);

class Extremes {
public:
  struct Range {
    mlir::Value low;
    mlir::Value high;
  };

  explicit Extremes(mlir::ImplicitLocOpBuilder &builder);

  void setInput(mlir::Value input, Range range);
  /// `value` comes from the inputs by monotonic ops.
  Range of(mlir::Value value);
  /// Requires `least <= integer <= most`.
  void requireWithin(mlir::Value integer, int64_t least, int64_t most);
  /// An i1: all requirements are met, no real is infinite or NaN, and no integer overflows its type
  /// or 32 bits. The ranges mean nothing otherwise.
  mlir::Value isValid() const { return valid; }

private:
  void require(mlir::Value condition);
  void requireFit(mlir::Value integer, mlir::Type type);
  void requireDomain(mlir::Operation *op);
  mlir::Value evaluate(mlir::Operation *op, llvm::SmallVector<mlir::Value> operands);
  mlir::Value real(mlir::Type type, double value);
  Range join(Range range, mlir::Value value);

  mlir::ImplicitLocOpBuilder &builder;
  llvm::DenseMap<mlir::Value, Range> ranges;
  mlir::Value valid;
};

} // namespace gpuopt

#endif
