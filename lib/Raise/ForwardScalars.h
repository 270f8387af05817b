// Takes local scalars out of memory, where that leaves the statements independent.

#ifndef GPUOPT_LIB_RAISE_FORWARDSCALARS_H
#define GPUOPT_LIB_RAISE_FORWARDSCALARS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace gpuopt::raising {

/// Whether the function has a store through the pointer that `array` is a view of.
bool isWritten(mlir::Value array);

/// Finds the values that can be computed again wherever they are visible: those made from
/// counters, arguments and arrays that are never written.
class Repeatable {
public:
  bool operator()(mlir::Value value);

private:
  llvm::DenseMap<mlir::Operation *, bool> known;
};

/// The values from outside `op` that it or its regions use.
llvm::SetVector<mlir::Value> inputsOf(mlir::Operation *op);
/// Whether `memory` is a rank-0 `memref.alloca`.
bool isScalar(mlir::Value memory);

/// Replaces each load of a scalar whose value is known and repeatable.
void forwardRepeatableValues(mlir::func::FuncOp function);
/// Replaces each load of a scalar whose value is known.
void forwardAllValues(mlir::Block &statement);
/// Gives the integers that a loop advances by an invariant step their closed forms.
void solveInductions(mlir::func::FuncOp function);
/// Assigns a scalar before each `if` that assigns it on every path, to show that it is dead there.
void exposeKills(mlir::func::FuncOp function);

} // namespace gpuopt::raising

#endif
