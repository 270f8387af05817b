#ifndef GPUOPT_PLAN_KERNELSHAPE_H
#define GPUOPT_PLAN_KERNELSHAPE_H

#include "gpuopt/Analysis/Dependences.h"

namespace gpuopt {

/// The loops of a `gpuopt.kernel` that stand for hardware indices. Its statements' indices are
/// those of the host loops, of `blocks`, of `threads` (the last fastest), and then sequential ones.
struct KernelShape {
  explicit KernelShape(KernelOp kernel);

  unsigned firstThread() const { return hostDepth + blocks.size(); }
  /// The number of indices before the sequential ones.
  unsigned depth() const { return firstThread() + threads.size(); }
  llvm::SmallVector<unsigned> threadDims() const;
  int64_t threadCount() const;
  /// The distance between the numbers of two threads that are neighbours in dimension `dim`.
  int64_t threadStride(unsigned dim) const;
  int64_t threadExtent(unsigned dim) const;
  /// The thread's number in its block, as a function on `space`.
  isl::aff threadNumber(const isl::space &space) const;
  /// `set`, for every thread of a block where it holds for any.
  isl::set forAllThreads(const isl::set &set) const;

  /// The pairs of one block that agree in the sequential indices before `level`, and lie in
  /// different threads.
  isl::map acrossThreads(const isl::map &pairs, unsigned level) const;

  /// Adds an on-chip buffer to the kernel.
  mlir::Value addBuffer(mlir::Location loc, llvm::StringRef name, Memory memory,
                        llvm::ArrayRef<int64_t> shape, mlir::Type element) const;

  KernelOp kernel;
  unsigned hostDepth;
  llvm::SmallVector<LoopOp> blocks;
  llvm::SmallVector<LoopOp> threads;
  /// The innermost of these loops, or else the kernel: its children are what a thread does.
  mlir::Operation *body;
};

llvm::SmallVector<KernelOp> kernelsIn(NestOp nest);

/// Whether `array` is a buffer in `memory`.
bool isBufferIn(mlir::Value array, Memory memory);

/// Whether all threads of a block must run `node` together.
bool isCollective(mlir::Operation *node);

} // namespace gpuopt

#endif
