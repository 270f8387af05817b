#ifndef GPUOPT_FRONTEND_ARGUMENTS_H
#define GPUOPT_FRONTEND_ARGUMENTS_H

#include "Emitter.h"

#include "gpuopt/Dialect/GPUOptDialect.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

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

  /// What an OnEntryAttr says, with a formula over `symbolFor`.
  struct Entry {
    Evaluation kind;
    /// The first operand, unless it is computed.
    Value base;
    mlir::AffineExpr formula;
    /// For a table: how many subscripts choose a row, and what a row is made of.
    size_t rank = 0;
    QualType type = {};

    bool operator==(const Entry &) const = default;
  };
  mlir::AffineExpr symbolFor(Value argument);
  /// The argument that the stub evaluates so, added on first use and dropped if it has none.
  Value scalarOnEntry(StringRef name, mlir::Type type, const Entry &entry);
  Value pointerOnEntry(StringRef name, int64_t elementBytes, const Entry &entry);
  /// Null if there is none yet.
  Value findEntry(const Entry &entry, mlir::Type type) const;
  bool isOnEntry(Value argument) const { return entries.contains(argument); }
  bool is(Evaluation kind, Value argument) const {
    return isOnEntry(argument) && entries.find(argument)->second.kind == kind;
  }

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
  Value onEntry(StringRef name, mlir::Type type, int64_t elementBytes, const Entry &entry);
  llvm::SetVector<Value> operandsOf(const Entry &entry) const;
  void dropUnusedEntries();
  void nameLoneElements();
  OnEntryAttr describe(const Entry &entry) const;

  Emitter &b;
  mlir::func::FuncOp func;
  mlir::Operation *marker;
  SmallVector<mlir::Attribute> origins;
  bool hasResult = false;
  llvm::MapVector<Value, Entry> entries;
  SmallVector<Value> symbols;
  llvm::DenseMap<Value, Value> contents;
};

} // namespace gpuopt::frontend

#endif
