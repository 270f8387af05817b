#include "gpuopt/Driver/Upgrade.h"

#include "gpuopt/Dialect/GPUOptDialect.h"
#include "gpuopt/Frontend/Declarations.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;

LogicalResult gpuopt::upgrade(Operation *module) { return importDeclarations(module); }

bool gpuopt::mayNeedUpgrade(StringRef file) { return file.contains(attr::interface); }

namespace {
/// A pass manager can only be added to at its end, so this pass runs the others.
struct Upgrade : PassWrapper<Upgrade, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Upgrade)

  explicit Upgrade(const OpPassManager &rest) : rest(rest) {}

  void getDependentDialects(DialectRegistry &registry) const override {
    rest.getDependentDialects(registry);
  }
  void runOnOperation() override {
    if (failed(gpuopt::upgrade(getOperation())) || failed(runPipeline(rest, getOperation())))
      signalPassFailure();
  }

  OpPassManager rest;
};
} // namespace

void gpuopt::prependUpgrade(OpPassManager &passes) {
  auto first = std::make_unique<Upgrade>(passes);
  passes.clear();
  passes.addPass(std::move(first));
}
