// Reads, writes and atomics, and which of them may touch the same bytes.
#ifndef GPUOPT_KERNEL_ANALYSIS_MEMORYACCESS_H
#define GPUOPT_KERNEL_ANALYSIS_MEMORYACCESS_H

#include "Launch.h"

namespace gpuopt::kernel {

struct Access {
  /// Returns nothing for other ops.
  static std::optional<Access> of(mlir::Operation *op);

  bool isRead() const { return mlir::isa<ReadOp>(op); }
  bool isGlobal() const;
  /// Both must run with the same values of what their offsets have in common.
  bool mayOverlap(const Access &other) const;

  mlir::Operation *op;
  mlir::Value memory;
  /// The offset is `base + constant`. The base may be null.
  mlir::Value base;
  int64_t constant;
  /// What is read or written.
  mlir::Value value;
  int64_t size;
  llvm::ArrayRef<int64_t> element;
};

/// Whether the writes of other threads, or of asynchronous copies, may become visible at `op`.
/// That is so of every op that does not declare its effects: barriers, combines and awaits.
bool isSynchronization(mlir::Operation *op);

/// What an op and those inside it do to memory, by MLIR's `MemoryEffectOpInterface`. One that does
/// not say is taken to read and write all its operands.
struct Effects {
  explicit Effects(mlir::Operation *op);

  llvm::SmallDenseSet<mlir::Value> read;
  llvm::SmallDenseSet<mlir::Value> written;
  bool synchronizes = false;
};

} // namespace gpuopt::kernel

#endif
