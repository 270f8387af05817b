#ifndef GPUOPT_DRIVER_RUNPASSES_H
#define GPUOPT_DRIVER_RUNPASSES_H

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"

namespace gpuopt {

/// Runs the passes that `add` gives, and verifies their result.
inline mlir::LogicalResult runPasses(mlir::ModuleOp module,
                                     llvm::function_ref<void(mlir::PassManager &)> add) {
  mlir::PassManager passes(module.getContext());
  add(passes);
  // Which pass has broken the IR matters only to those who look for the fault.
  bool verifiesEach = getenv("GPUOPT_BACKTRACE") != nullptr;
  passes.enableVerifier(verifiesEach);
  return llvm::success(succeeded(passes.run(module)) &&
                       (verifiesEach || succeeded(verify(module))));
}

} // namespace gpuopt

#endif
