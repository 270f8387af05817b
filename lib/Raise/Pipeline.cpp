#include "gpuopt/Raise/Passes.h"
#include "gpuopt/Raise/Raise.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace gpuopt {

#define GEN_PASS_DEF_FORMNESTS
#include "gpuopt/Raise/Passes.h.inc"

namespace {
struct FormNestsPass : impl::FormNestsBase<FormNestsPass> {
  void runOnOperation() override {
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>())
      if (!function.isDeclaration() && failed(raise(function)))
        signalPassFailure();
  }
};
} // namespace

void buildRaisePipeline(OpPassManager &module) { module.addPass(createFormNests()); }

} // namespace gpuopt
