#ifndef GPUOPT_FRONTEND_INVARIANTS_H
#define GPUOPT_FRONTEND_INVARIANTS_H

#include "Arguments.h"
#include "Hindsight.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace gpuopt::frontend {

/// An integer that the arguments decide.
struct Invariant {
  /// Over `Prologue::symbolFor`.
  mlir::AffineExpr formula;
  /// As C.
  std::string text;
};

/// Finds formulas for the integers of a function that is still being built.
class Invariants {
public:
  Invariants(Prologue &prologue, Hindsight &hindsight) : prologue(prologue), hindsight(hindsight) {}

  /// This hopes that the loops around `value` do not go on to assign the variables in it.
  std::optional<Invariant> find(Value value);
  /// Whether two values are computed alike, on the same hope.
  bool areEqual(Value first, Value second);
  /// What the one assignment that reaches a local scalar has stored, or null.
  Value reachingValue(mlir::memref::LoadOp load);
  /// Whether all such hopes have held. The Hindsight learns of the others.
  bool confirm();

private:
  std::optional<Invariant> evaluate(Value value);
  std::optional<Invariant> evaluateBinary(mlir::Operation *op);
  Value originOf(Value value);
  bool compare(Value first, Value second);

  Prologue &prologue;
  Hindsight &hindsight;
  llvm::DenseSet<VariableInLoop> hopes;
  SmallVector<VariableInLoop> pendingHopes;
  int stepsLeft = 0;
};

} // namespace gpuopt::frontend

#endif
