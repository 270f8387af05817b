// Fills slabs of an asynchronous product by the tensor copy engine.

#ifndef GPUOPT_EMIT_MATRIX_TENSORCOPIES_H
#define GPUOPT_EMIT_MATRIX_TENSORCOPIES_H

#include "Matrix/Packing.h"

namespace gpuopt::matrix {

/// The slabs of `tensors` have the same number of stages, and each stage has one signal.
class TensorCopies {
public:
  /// Emits the maps before the launch.
  TensorCopies(Site &site, llvm::ArrayRef<Tensor> tensors);

  /// Emits the test that the maps exist.
  mlir::Value exist();

  /// One thread runs these three. `scope` has the indices around the slab `number`.
  void begin();
  void start(Index number, Scope scope);
  void end();
  /// All threads wait for the slab `number`.
  void await(Index number);

private:
  Site &site;
  llvm::SmallVector<Tensor, 2> tensors;
  llvm::SmallVector<TensorMapOp, 2> maps;
  int64_t stages;
  mlir::Value signals;
};

} // namespace gpuopt::matrix

#endif
