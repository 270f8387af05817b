#ifndef GPUOPT_PLAN_NESTPASS_H
#define GPUOPT_PLAN_NESTPASS_H

#include "gpuopt/Dialect/NestOps.h"
#include "gpuopt/Polyhedral/Isl.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace gpuopt {

/// A pass that runs `Step` on each nest of the module.
template <typename Base, auto Step>
struct NestPass : Base {
  void runOnOperation() override {
    llvm::SmallVector<NestOp> nests;
    this->getOperation().walk([&](NestOp nest) { nests.push_back(nest); });
    for (NestOp nest : nests)
      if (failed(poly::guarded(nest.getLoc(), [&] { return Step(nest); })))
        return this->signalPassFailure();
  }
};

} // namespace gpuopt

#endif
