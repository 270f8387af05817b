// Which values of a module in kernel IR decide its addresses and its control flow. Only those need
// to be computed in order to count, which in most kernels leaves out all floating point.

#ifndef GPUOPT_COST_DATAFLOW_H
#define GPUOPT_COST_DATAFLOW_H

#include "gpuopt/Cost/Counts.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace gpuopt::cost {

/// What an op does to one memory. A copy has two of these.
struct MemoryUse {
  mlir::Operation *op;
  /// An argument of the host function, a scratch, a shared buffer, a table or a local array.
  mlir::Value root;
  /// A byte offset, the subscripts of a table or a local array, or a texture's coordinates.
  llvm::SmallVector<mlir::Value, 2> position;
  /// What is read or written. It is null for a copy.
  mlir::Value value;
  int64_t bytes;
  Action action;
  /// Nothing for a local array.
  std::optional<Space> space;
};

int64_t bytesOf(mlir::Type type);

/// If `op` is an `scf.if` with a rare branch, which is not counted, the other one. Otherwise null.
mlir::Region *usualBranchOf(mlir::Operation *op);

class Dataflow {
public:
  explicit Dataflow(mlir::ModuleOp module);

  mlir::func::FuncOp host() const { return hostFunction; }
  mlir::gpu::GPUFuncOp kernelOf(mlir::gpu::LaunchFuncOp launch) const { return kernels.at(launch); }
  /// What the host passes for a kernel's argument. Any other value stands for itself.
  mlir::Value origin(mlir::Value value) const;

  llvm::ArrayRef<MemoryUse> usesOf(mlir::Operation *op) const;

  /// For a root, whether its contents are needed.
  bool isNeeded(mlir::Value value) const { return needed.contains(value); }
  /// Whether the length of a loop depends on the contents of a root.
  bool boundsLoops(mlir::Value root) const { return bounding.contains(root); }
  bool dependsOnData(const MemoryUse &use) const;
  /// Whether the contents of the function's own arrays are needed.
  bool needsInputs() const;

private:
  using Values = llvm::DenseSet<mlir::Value>;

  void addUses(mlir::Operation *op);
  llvm::SmallVector<mlir::Value> sourcesOf(mlir::Value value) const;
  /// With all that they are computed from. A value that is read comes from its root.
  Values closure(llvm::SmallVector<mlir::Value> values) const;

  mlir::func::FuncOp hostFunction;
  llvm::DenseMap<mlir::Operation *, mlir::gpu::GPUFuncOp> kernels;
  llvm::DenseMap<mlir::Value, mlir::Value> passed;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<MemoryUse, 1>> uses;
  /// For each root, the values that are written to it and the roots that are copied to it.
  llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::Value>> stored;
  Values needed, bounding;
};

} // namespace gpuopt::cost

#endif
