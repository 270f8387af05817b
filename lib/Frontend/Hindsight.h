// A function is lowered on hopes that only its later statements can dash: that a loop is counted,
// or that a value in memory stays as it is. It is then lowered again, knowing better.

#ifndef GPUOPT_FRONTEND_HINDSIGHT_H
#define GPUOPT_FRONTEND_HINDSIGHT_H

#include "Emitter.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringSet.h"

namespace gpuopt::frontend {

/// Thrown once the Hindsight has changed.
struct LowerAgain : std::exception {};

/// A local variable by its name, and the location of a loop.
using VariableInLoop = std::pair<mlir::Attribute, mlir::Attribute>;

struct Hindsight {
  /// Where the numbers are read that lie in memory and never change. F_device must wait for its
  /// stream to read any on entry, so they start on trial, and stay only if the nest gains by it.
  enum class Scalars : uint8_t { OnTrial, OnEntry, InKernels };

  /// For what the trial could do, and has just failed without the values on entry.
  void regretKernelScalars() {
    if (scalars != Scalars::InKernels)
      return;
    scalars = Scalars::OnEntry;
    throw LowerAgain();
  }
  [[noreturn]] void dropCounted(const Stmt *loop, bool isWorthEntry = true) {
    if (isWorthEntry)
      regretKernelScalars();
    uncounted.insert(loop);
    throw LowerAgain();
  }

  Scalars scalars = Scalars::OnTrial;
  llvm::SmallPtrSet<const Stmt *, 4> uncounted;
  /// The names of the values in memory that the function may write.
  llvm::StringSet<> written;
  /// For each table of pointers, a bit for each of the subscripts that choose a row.
  llvm::StringMap<uint32_t> rowSubscripts;
  /// The names of the tables whose pointers the function moves.
  llvm::StringSet<> moved;
  /// The variables that loops assign.
  llvm::DenseSet<VariableInLoop> carried;
};

} // namespace gpuopt::frontend

#endif
