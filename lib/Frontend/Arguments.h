#ifndef GPUOPT_FRONTEND_ARGUMENTS_H
#define GPUOPT_FRONTEND_ARGUMENTS_H

#include "Emitter.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace gpuopt::frontend {

/// The arguments of the function being built, and the ops at its top that depend on them alone.
class Prologue {
public:
  /// Leaves `b` in the function's body.
  Prologue(Emitter &b, mlir::func::FuncOp function);

  /// The argument that the C expression `source` supplies, added on first use.
  Value scalarArgument(StringRef source, mlir::Type type);
  Value pointerArgument(StringRef source, int64_t elementBytes);
  Value resultArgument(int64_t elementBytes);
  StringRef sourceOf(Value argument) const;

  /// Tells `hoist` that a local variable only ever holds `value`.
  void remember(Value alloca, Value value) { contents[alloca] = value; }
  /// Looks through the loads of such variables.
  Value contentsOf(Value value) const;
  /// Computes `value` in the prologue, or returns null if it depends on more than the arguments.
  /// Equal computations give the same result.
  Value hoist(Value value, bool mayTrap = false);

  /// New ops of the prologue go before this one.
  mlir::Operation *end() const { return marker; }
  mlir::func::FuncOp function() const { return func; }
  void finish();

private:
  Value argument(StringRef source, mlir::Type type, int64_t elementBytes, bool isResult);

  Emitter &b;
  mlir::func::FuncOp func;
  mlir::Operation *marker;
  SmallVector<mlir::Attribute> origins;
  bool hasResult = false;
  llvm::DenseMap<Value, Value> contents;
};

} // namespace gpuopt::frontend

#endif
