#ifndef GPUOPT_LIB_TARGET_HARDWAREBACKEND_H
#define GPUOPT_LIB_TARGET_HARDWAREBACKEND_H

#include "Backend.h"

namespace gpuopt::target {

/// What NVIDIA and AMD have in common.
class HardwareBackend : public Backend {
public:
  using Backend::Backend;

  mlir::LLVM::LLVMFuncOp declareKernel(Builder &b, mlir::gpu::GPUFuncOp kernel,
                                       llvm::SmallVectorImpl<mlir::Value> &parameters) override;
  unsigned getAddressSpace(Space space) const override;
  mlir::Value emitAddress(Builder &b, const Access &access) override;

protected:
  /// Sets the calling convention and states the block size.
  /// `residentBlocks` is 0 where the compiler may choose.
  virtual void markKernel(mlir::LLVM::LLVMFuncOp function, llvm::ArrayRef<int32_t> block,
                          int64_t residentBlocks) const = 0;
  /// A kernel that needs more takes all of its shared memory from the launch.
  virtual int64_t getMaxStaticSharedBytes() const = 0;

  static void addFunctionAttribute(mlir::LLVM::LLVMFuncOp function, llvm::StringRef key,
                                   llvm::StringRef value);

private:
  /// Points the arguments marked `gpuopt.constant` into the module's constant bank.
  void placeConstants(Builder &b, mlir::gpu::GPUFuncOp kernel,
                      llvm::MutableArrayRef<mlir::Value> parameters) const;
  void placeSharedBuffers(Builder &b, mlir::gpu::GPUFuncOp kernel, mlir::LLVM::LLVMFuncOp function,
                          llvm::SmallVectorImpl<mlir::Value> &addresses) const;
};

} // namespace gpuopt::target

#endif
