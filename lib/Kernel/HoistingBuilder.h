// Builds scalar ops once each, and as far out of loops as their operands allow.
#ifndef GPUOPT_KERNEL_HOISTINGBUILDER_H
#define GPUOPT_KERNEL_HOISTINGBUILDER_H

#include "Launch.h"

namespace gpuopt::kernel {

/// An op on host values alone goes in front of the launch. Ops must be safe to run anywhere, and
/// their users must be visited in the order of the program.
class Emitter {
public:
  explicit Emitter(mlir::gpu::LaunchOp launch) : launch(launch), user(launch) {}

  /// What follows is built for this op to use. At first it is the launch itself.
  void setUser(mlir::Operation *op) { user = op; }

  mlir::Value constant(int64_t value, mlir::Type type);
  mlir::Value index(int64_t value);

  template <typename OpT>
  mlir::Value binary(mlir::Value lhs, mlir::Value rhs) {
    return build(OpT::getOperationName(), lhs, rhs);
  }
  template <typename OpT>
  mlir::Value binary(mlir::Value lhs, int64_t rhs) {
    return binary<OpT>(lhs, constant(rhs, lhs.getType()));
  }

  /// A null operand stands for 0 in a sum and for 1 in a product.
  mlir::Value add(mlir::Value lhs, mlir::Value rhs);
  mlir::Value multiply(mlir::Value lhs, mlir::Value rhs);

private:
  mlir::Value build(llvm::StringRef name, mlir::Value lhs, mlir::Value rhs);

  mlir::gpu::LaunchOp launch;
  mlir::Operation *user;
  llvm::DenseMap<std::pair<mlir::Type, llvm::APInt>, mlir::Value> constants;
  llvm::DenseMap<std::tuple<mlir::Block *, const char *, mlir::Value, mlir::Value>, mlir::Value>
      built;
};

} // namespace gpuopt::kernel

#endif
