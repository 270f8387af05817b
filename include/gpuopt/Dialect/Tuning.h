// Attributes that steer the back end and never change a result.

#ifndef GPUOPT_DIALECT_TUNING_H
#define GPUOPT_DIALECT_TUNING_H

#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/IR/Builders.h"

namespace gpuopt {

namespace attr {
/// On a kernel: how many of its blocks must fit on one multiprocessor. On the host function: a
/// dictionary of those numbers, by the kernels' names in the recipe.
inline constexpr llvm::StringLiteral residentBlocks = "gpuopt.resident_blocks";
/// On a `gpuopt.await` that no recipe asked for: a chip without asynchronous copies gets no remark.
inline constexpr llvm::StringLiteral unasked = "gpuopt.unasked";
} // namespace attr

/// Stops LLVM and the vendor's assembler from unrolling an `scf.for` any further.
inline void keepRolled(mlir::Operation *loop) {
  mlir::MLIRContext *context = loop->getContext();
  auto unroll = mlir::LLVM::LoopUnrollAttr::get(context, mlir::BoolAttr::get(context, true), {}, {},
                                                {}, {}, {}, {});
  loop->setAttr("loop_annotation",
                mlir::LLVM::LoopAnnotationAttr::get(context, {}, {}, {}, unroll, {}, {}, {}, {}, {},
                                                    {}, {}, {}, {}, {}, {}));
}

} // namespace gpuopt

#endif
