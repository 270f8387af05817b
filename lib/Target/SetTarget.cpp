#include "gpuopt/Target/Passes.h"
#include "gpuopt/Target/Target.h"

namespace gpuopt {
#define GEN_PASS_DEF_SETTARGETPASS
#include "gpuopt/Target/Passes.h.inc"

namespace {

struct SetTargetPass : impl::SetTargetPassBase<SetTargetPass> {
  using Base::Base;

  void runOnOperation() override {
    llvm::Expected<TargetAttr> chip = parseTarget(&getContext(), target);
    if (chip)
      return getOperation()->setAttr(attr::target, *chip);
    mlir::emitError(getOperation().getLoc(), toString(chip.takeError()));
    signalPassFailure();
  }
};

} // namespace
} // namespace gpuopt
