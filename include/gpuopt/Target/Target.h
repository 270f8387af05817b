#ifndef GPUOPT_TARGET_TARGET_H
#define GPUOPT_TARGET_TARGET_H

#include "gpuopt/Chips/Chips.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

#include <string>

namespace gpuopt {

struct EmitOptions {
  /// Records source lines for profilers and sanitizers.
  bool lineInfo = false;
};

// Each function below takes a module that `buildTargetPipeline` has lowered, leaves it unchanged,
// and returns the contents of a file. Failures are reported as diagnostics. Kernels keep their
// names and take their arguments in order: a memref as a pointer, and an index as 64 bits.

mlir::FailureOr<std::string> emitPTX(mlir::gpu::GPUModuleOp module, EmitOptions options = {});

/// Assembles `ptx`, which `emitPTX` made from the same module and options. `report`, if not
/// null, gets what `ptxas -v` prints.
mlir::FailureOr<std::string> emitCubin(mlir::gpu::GPUModuleOp module, llvm::StringRef ptx,
                                       EmitOptions options = {}, std::string *report = nullptr);

mlir::FailureOr<std::string> emitHsaco(mlir::gpu::GPUModuleOp module, EmitOptions options = {});

/// A position-independent object for this machine. It defines one global, hidden symbol,
/// `const gpuopt_sim_module <symbol>`, and needs runtime/simulator and libm.
mlir::FailureOr<std::string> emitSimulatorObject(mlir::gpu::GPUModuleOp module,
                                                 llvm::StringRef symbol);

} // namespace gpuopt

#endif
