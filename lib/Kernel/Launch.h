// What all kernel passes know about a launch: its versions, its host values and its loops.
#ifndef GPUOPT_LIB_KERNEL_LAUNCH_H
#define GPUOPT_LIB_KERNEL_LAUNCH_H

#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Dialect/Speculation.h"
#include "gpuopt/Kernel/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

namespace gpuopt::kernel {

/// The ops of one kind in `root`, inner ones first, as a list that survives rewriting.
template <typename OpT>
llvm::SmallVector<OpT> collect(mlir::Operation *root) {
  llvm::SmallVector<OpT> ops;
  root->walk([&](OpT op) { ops.push_back(op); });
  return ops;
}

/// Whether another version of the launch runs when this one's requirements fail.
bool hasFallback(mlir::gpu::LaunchOp launch);
bool isGeneral(mlir::gpu::LaunchOp launch);

/// Copies the launch into a version that is tried before it.
mlir::gpu::LaunchOp addVersion(mlir::gpu::LaunchOp launch, llvm::StringRef name,
                               mlir::IRMapping &mapping);

/// Lets this version of a launch run only when the host's `condition` holds.
void require(mlir::gpu::LaunchOp launch, mlir::Value condition, llvm::StringRef what);

bool isDefinedOutside(mlir::Value value, mlir::Operation *op);

/// The number of loops of its launch around a value's definition, or -1 for a host value.
int loopDepth(mlir::Value value);

/// The loop whose counter a value is, or null.
mlir::scf::ForOp loopCountedBy(mlir::Value value);

/// Splits an index into a base, which is null for a constant, and a constant addend.
std::pair<mlir::Value, int64_t> splitConstant(mlir::Value index);

/// Simplifying loops and branches takes long when they carry a register tile.
enum class Branches : uint8_t { simplify, keep };

/// Folds, moves invariant ops out of the kernels' loops, and removes repeated and unused ops.
void cleanUp(mlir::Operation *function, Branches branches = Branches::simplify);

} // namespace gpuopt::kernel

#endif
